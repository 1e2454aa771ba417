"""What several tests build their tables, games and armies with."""
