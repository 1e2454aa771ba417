"""A line of play looked back on."""
