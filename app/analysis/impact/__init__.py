"""How a score goes with each topic."""
