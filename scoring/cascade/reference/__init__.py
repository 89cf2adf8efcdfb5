"""Grading against a reference answer."""
