"""The game review in the window."""
