"""Lists of tagged rows, similar rows and trends."""
