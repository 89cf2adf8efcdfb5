"""The jobs that train cascades and route responses by them."""
