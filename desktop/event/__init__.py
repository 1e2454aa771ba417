"""Preparing a whole event: the grid of opponents and layouts, and its cells on the table."""
