"""Figures on raters. These modules only read."""
