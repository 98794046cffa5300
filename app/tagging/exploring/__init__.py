"""Questions about tagged rows: a topic's documents, similar ones, and trends."""
