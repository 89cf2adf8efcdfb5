"""From a file in any format to rows of strings under a header."""
