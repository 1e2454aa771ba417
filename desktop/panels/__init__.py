"""The panels round the table."""
