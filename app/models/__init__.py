"""A trained model: its file, its row, its routes, and the analyzer that reads text with it."""
