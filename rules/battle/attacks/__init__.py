"""Making attacks: who may strike what, the numbers needed, and the attack sequence (04 to 06)."""
