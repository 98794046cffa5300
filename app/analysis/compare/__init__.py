"""How topics differ between groups and between periods."""
