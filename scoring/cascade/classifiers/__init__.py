"""The SVMs, the transformer, and the guard before them."""
