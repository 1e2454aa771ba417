"""The maps of charges, reserves and gaps, and their parts of the card."""
