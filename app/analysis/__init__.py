"""What the tags show: counts, trends, comparisons, impact and new subjects."""
