"""A Warhammer 40,000 position, and the rulings on it."""
