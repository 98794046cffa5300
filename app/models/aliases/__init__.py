"""Names that can move from one model to another."""
