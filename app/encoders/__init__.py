"""Sentence encoders: choosing one, keeping it in the database, and turning texts into vectors.

Other layers use `identity`, `choice` and `store`, which import without the extra `embeddings`.
"""
