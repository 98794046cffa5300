"""The report as sheets with native charts."""
