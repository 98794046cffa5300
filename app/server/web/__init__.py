"""The pages: static files that use only the public API."""
