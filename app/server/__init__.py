"""Assembles and runs the service: the application, its middleware, the pages and the worker."""
