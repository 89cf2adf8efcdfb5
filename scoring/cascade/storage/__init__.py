"""Model files, cached vectors and pretrained models."""
