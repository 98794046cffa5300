"""Taking out of a whole text what is no part of its message."""
