"""A report to send: `content` gathers it, `headlines` words it, and the folders lay it out."""
