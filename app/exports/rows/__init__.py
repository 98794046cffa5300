"""Tagged rows as files to download."""
