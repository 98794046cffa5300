"""Finding a corpus's rows by their words, with the database's own text search."""
