"""What the studies' reports are built from."""
