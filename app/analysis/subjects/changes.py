"""Old topics whose share of the documents rose or fell."""

import numpy as np
from numpy.typing import NDArray

from app.analysis.subjects.schemas import TopicChange
from app.codebook.entries import CodebookEntry
from slda_engine.service import Design, Rows, contrasts, q_values

_LEVEL = 0.05


def topic_changes(
    old: NDArray[np.int32], new: NDArray[np.int32], labels: list[CodebookEntry]
) -> list[TopicChange]:
    """From each side's top topics, -1 for none. Those beyond chance, the largest first."""
    old, new = old[old >= 0], new[new >= 0]
    if min(len(old), len(new)) < 2:
        return []
    both = np.r_[old, new]
    topics = np.unique(both)
    is_on = Rows(lambda rows: (both[rows, None] == topics) * 1.0, len(topics), np.ones(len(both)))
    sides = np.repeat([0, 1], [len(old), len(new)])
    found = contrasts(is_on, Design(sides), np.array([[-1.0, 1.0]]))
    n_old, n_new = (np.bincount(side, minlength=len(labels)) for side in (old, new))
    rates = q_values(found.p_value)[0]
    changes = [
        TopicChange(
            topic=topic,
            name=labels[topic].name,
            n_old=n_old[topic],
            n_new=n_new[topic],
            old_share=n_old[topic] / len(old),
            new_share=n_new[topic] / len(new),
            difference=found.value[0, at],
            difference_interval=(found.low[0, at], found.high[0, at]),
            p_value=found.p_value[0, at],
            q_value=rates[at],
        )
        for at, topic in enumerate(topics.tolist())
        if rates[at] <= _LEVEL
    ]
    return sorted(changes, key=lambda change: -abs(change.difference))
