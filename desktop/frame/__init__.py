"""The window's frame: its state, actions, theme and background work."""
