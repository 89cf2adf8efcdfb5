"""Writes tables and score matrices."""
