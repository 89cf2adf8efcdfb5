"""The REST routes for raters."""
