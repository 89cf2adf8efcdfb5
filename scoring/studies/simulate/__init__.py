"""`simulate`: the whole loop, replayed on a coded table."""
