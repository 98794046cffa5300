"""The topics of every row of a corpus, and how they are computed and stored."""
