"""Rows that come again under other ids or none."""
