"""Exports of chat apps: each message is a document, with its date, sender and chat."""
