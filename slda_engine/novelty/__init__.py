"""Finds what only the new documents of a pool are about."""

from slda_engine.novelty.drift import stranger_share
from slda_engine.novelty.search import Subject, find_new_subjects

__all__ = ["Subject", "find_new_subjects", "stranger_share"]
