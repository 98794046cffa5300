"""Taking out of models whatever only erased rows held."""
