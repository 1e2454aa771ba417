"""The card above the roster: the verdict on the selected unit, or else on the army."""
