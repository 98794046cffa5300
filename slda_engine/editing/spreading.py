"""What many corrected rows say about the texts near them, as if they had been labels."""

import numpy as np
from scipy.sparse import csr_array

from slda_engine.editing.draft import Draft, Rows
from slda_engine.editing.learning import Lesson
from slda_engine.main_topics.evidence import Evidence
from slda_engine.main_topics.graph import Graph
from slda_engine.main_topics.teaching import Teacher
from slda_engine.threads import Pool

LEAST_ROWS = 20  # fewer are a person's pointed change, and no sample of the corpus
_MOST_TEXTS = 4000  # neighbours take quadratic time, and the rest follow what is learned from these
_MODEL_WORTH = 6  # in examples of a topic. Rows under review are seldom typical ones
_WEIGHT = 0.5


def spread(before: Draft, after: Draft, lesson: Lesson) -> None:
    """Change the lesson for the texts that are free to move."""
    rows = _sample(after, lesson)
    assigned, mixes = after.assigned[rows], before.posterior.theta[rows].astype(np.float32)
    # By part, or a merged topic would be taken for one cluster and lose its outlying halves.
    is_own = (before.parts.owners == assigned[:, None]) & (before.parts.sizes > 0)
    parts = np.where(assigned < 0, -1, np.where(is_own, mixes, -1).argmax(axis=1))
    mixes[:, before.parts.sizes == 0] = 0
    no_wording = csr_array((len(rows), 0), dtype=np.float32)
    evidence = Evidence(
        after.texts.counts[rows], after.texts.vectors[rows], no_wording, parts, parts
    )
    with Pool(1) as pool:
        graph = Graph(evidence, len(np.unique(after.top[rows])), pool, lambda: None)
    teacher = Teacher(evidence, graph, 0)
    beliefs = teacher.beliefs(parts, mixes, lambda: None, _MODEL_WORTH, is_typical=False)
    lesson.targets[rows], lesson.weights[rows] = beliefs @ before.ownership, _WEIGHT


def _sample(draft: Draft, lesson: Lesson) -> Rows:
    """Of the open texts, with up to half of the places for the assigned."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(lesson.kept < 0))
    is_assigned = draft.assigned[rows] >= 0
    is_first = is_assigned & (np.cumsum(is_assigned) <= _MOST_TEXTS // 2)
    return rows[np.argsort(~is_first, kind="stable")[:_MOST_TEXTS]]
