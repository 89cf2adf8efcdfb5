"""Model files, cached vectors and pretrained models. `encoder` and `hardware` need torch."""
