"""The game tree and its file. Knows no ruleset."""
