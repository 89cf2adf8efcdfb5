"""What blind codes of the same responses say about the people who gave them. Pure functions, without Django."""
