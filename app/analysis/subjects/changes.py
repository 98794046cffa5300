"""Topics whose share of the rows rose or fell."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from app.analysis.sample import within
from app.analysis.schemas import CLEAR
from app.analysis.subjects.schemas import TopicChange
from app.analysis.subjects.sides import Side, Sides
from slda_engine.service import Design, Rows, contrasts, q_values


def topic_changes(sides: Sides, in_new_subjects: NDArray[np.intp]) -> list[TopicChange]:
    """Those beyond chance, the largest first. `in_new_subjects` are some of the new rows."""
    tagging, old, new = sides.new.tagging, sides.old.membership(), sides.new.membership()
    if min(old.n_covered, new.n_covered) < 2:
        return []
    both = vstack([old.matrix[old.covered], new.matrix[new.covered]], format="csr")
    tags = Rows(lambda rows: both[rows].toarray(), both.shape[1], np.ones(both.shape[0]), True)
    design = Design(np.repeat([0, 1], [old.n_covered, new.n_covered]))
    found = within(contrasts(tags, design, np.array([[-1.0, 1.0]])), -1, 1)
    rates, n_novel = q_values(found.p_value)[0], Side(tagging, in_new_subjects).membership().counts
    changes = [
        TopicChange(
            topic=topic,
            name=tagging.model.codebook[topic].name,
            n_old=old.counts[at],
            n_new=new.counts[at],
            n_in_new_subjects=n_novel[at],
            old_share=old.shares[at],
            new_share=new.shares[at],
            difference=found.value[0, at],
            difference_interval=(found.low[0, at], found.high[0, at]),
            p_value=found.p_value[0, at],
            q_value=rates[at],
        )
        for at, (topic, _) in enumerate(new.series.keys)
        if topic is not None and rates[at] <= CLEAR
    ]
    return sorted(changes, key=lambda change: -abs(change.difference))
