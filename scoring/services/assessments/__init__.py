"""An assessment's settings, items, codes and batches."""
