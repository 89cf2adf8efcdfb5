"""Fuzzy Lexical Matching, and the normaliser with what it knows of characters, words and languages."""
