"""A game as it is told and shown: chapters, a log, figures and pictures. Knows no ruleset."""
