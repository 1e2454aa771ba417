"""The table on screen, and the painting that the exports share."""
