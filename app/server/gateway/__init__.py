"""Middleware that decides whether a request gets in: hosts, keys and load."""
