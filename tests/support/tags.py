"""Gives stored rows other tags than their model did, so that a test knows what counts must be."""

from dataclasses import replace

import numpy as np

from app.tagging import tagging


def plant_tags(monkeypatch, tags_of):
    """`tags_of` takes a tagging's `Assignments`."""
    real = tagging.Tagging

    def planted(*fields):
        made = real(*fields)
        return replace(made, assignments=replace(made.assignments, tags=tags_of(made.assignments)))

    monkeypatch.setattr(tagging, "Tagging", planted)


def with_second(first, second):
    """Every row of the topic `first` has `second` too."""

    def tags_of(table):
        copies = np.arange(len(table.tags.rows)).repeat(1 + (table.tags.topics == first))
        tags = table.tags.take(copies)
        return replace(tags, topics=np.where(np.diff(copies, prepend=-1), tags.topics, second))

    return tags_of
