"""Which rows a person should check, and in what order."""

import numpy as np
from numpy.typing import NDArray

from app.models.tags import Tags
from app.tagging.tagging import Tagging
from slda_engine.service import ranks_within

_EVEN = 0.5  # where the review puts a row that has no tag
_NO_DOUBT = 0.8  # a likelier tag waits for all the others


def to_review(tagging: Tagging, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The first row of each text, unless a person has settled it."""
    is_decided = np.isin(tagging.assignments.digests, tagging.model.trained.edits.digests)
    is_settled = tagging.confirmed & ~tagging.unsure | is_decided & ~tagging.has_tags
    rows = np.flatnonzero(chosen & tagging.has_topics & ~is_settled)
    is_first = np.zeros_like(chosen)
    is_first[rows[np.unique(tagging.assignments.digests[rows], return_index=True)[1]]] = True
    return is_first


def review_order(tagging: Tagging, rows: NDArray[np.intp], tags: Tags) -> NDArray[np.intp]:
    """`tags` are those that were asked for."""
    is_several = tagging.model.trained.parameters.tags_several
    return _by_turns(tagging, rows, tags) if is_several else _least_sure_first(tagging, rows)


def _by_turns(tagging: Tagging, rows: NDArray[np.intp], tags: Tags) -> NDArray[np.intp]:
    """`rows` by their weakest of `tags`, with the topics taking turns.

    A rare topic has the most to learn from an answer, and would otherwise seldom be asked about.
    The rows with no tag take a turn too.
    """
    order = np.lexsort((tags.probabilities, tags.rows))
    tagged, firsts = np.unique(tags.rows[order], return_index=True)
    topics, chances = np.full(len(tagging.current), -1), np.full(len(tagging.current), _EVEN)
    topics[tagged], chances[tagged] = tags.topics[order[firsts]], tags.probabilities[order[firsts]]
    rows = rows[np.argsort(chances[rows], kind="stable")]
    return rows[np.lexsort((ranks_within(topics[rows]), chances[rows] > _NO_DOUBT))]


def _least_sure_first(tagging: Tagging, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """`rows`, which have a mix, by how far its likeliest topic leads the next."""
    table = tagging.assignments
    starts, has_second = table.starts()[rows], table.sizes[rows] > 1
    leads = table.probabilities[starts] - has_second * table.probabilities[starts + has_second]
    return rows[np.argsort(leads, kind="stable")]
