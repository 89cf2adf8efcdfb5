"""Tells rows that were entered twice from students who wrote the same. docs/repeats.md has the method."""
