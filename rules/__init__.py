"""The game, with no Qt. Only `rules.api` is public; the rest is internal."""
