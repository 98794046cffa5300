"""Names each topic with a short phrase that its documents use."""
