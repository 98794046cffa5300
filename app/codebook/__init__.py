"""What people see and decide of a model's topics: names, themes and rows' tags."""
