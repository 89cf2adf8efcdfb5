"""Exemplars, qualifying sets and seeded checks."""
