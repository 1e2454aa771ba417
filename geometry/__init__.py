"""Inches and shapes. Knows no rule. Internal."""
