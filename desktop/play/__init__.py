"""Playing a battle by the rules, in the window."""
