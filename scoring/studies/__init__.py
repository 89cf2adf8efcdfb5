"""Offline runs on a coded table: evaluate, simulate and compare."""
