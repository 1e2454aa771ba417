"""How good a position is for a side, in army points: material at risk, damage threatened and VP in reach."""
