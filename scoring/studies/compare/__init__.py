"""`compare`: the techniques for grading against a reference."""
