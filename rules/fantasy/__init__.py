"""The shooting phase of Warhammer Fantasy Battle, 5th edition. F1 to F18 are its FAQ's rulings."""
