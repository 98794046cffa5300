"""Finds subjects that only the new documents of a pool have."""

from slda_engine.novelty.search import Subject, find_new_subjects

__all__ = ["Subject", "find_new_subjects"]
