"""Which columns suit a comparison, a score or weights."""
