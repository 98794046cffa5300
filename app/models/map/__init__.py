"""The topics on a plane, with like ones near each other."""
