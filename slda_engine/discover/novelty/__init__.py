"""Finds what only the new documents of a pool are about."""

from slda_engine.discover.novelty.search import Subject, find_new_subjects
from slda_engine.discover.novelty.similarity import unfamiliar_share

__all__ = ["Subject", "find_new_subjects", "unfamiliar_share"]
