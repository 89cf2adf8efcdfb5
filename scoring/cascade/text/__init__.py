"""What the normaliser knows of characters, words and languages."""
