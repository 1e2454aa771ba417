"""The Coach tab: where the game was lost, and what would have been better."""
