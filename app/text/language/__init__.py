"""What differs between languages, and telling them apart."""
