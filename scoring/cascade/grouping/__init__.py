"""Brings like answers together for people: pages to code, and themes to read. Nothing here gives a code."""
