"""Watches on a stream of rows, the alerts that they raise, and webhooks."""
