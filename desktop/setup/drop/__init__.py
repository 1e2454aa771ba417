"""Putting models on the table with no list."""
