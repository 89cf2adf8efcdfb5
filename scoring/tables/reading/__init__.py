"""Reads users' tables of responses and items."""
