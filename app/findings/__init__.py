"""What a tagged corpus says: what is new, what differs, what matters, and a report of it."""
