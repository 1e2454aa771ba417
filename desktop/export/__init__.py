"""Pictures, reports and replays to share."""
