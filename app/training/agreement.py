"""How well a model's tags agree with people's labels, on texts whose labels were hidden."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.models.schemas import LabelAgreement, TopicAgreement

_ENOUGH = 10  # checked texts, below which one more or less moves a share by over a tenth
_TOO_FEW = "Too few rows to check: a label needs two different texts, one to hide."


def agreement_of(
    given: csr_array,
    found: csr_array,
    n_labelled: NDArray[np.intp],
    n_texts: int,
    labels: dict[int, str],
) -> LabelAgreement:
    """The tables are checked texts x topics, with 1 for a label or a tag."""
    right, n_rows = given * found, given.shape[0]
    n_right, n_checked, n_found = (table.sum(axis=0) for table in (right, given, found))
    confusions = ((given - right).T @ (found - right)).toarray()
    by_chance = n_checked * n_found / max(n_rows, 1)
    room = (n_checked + n_found) / 2 - by_chance
    topics = [
        TopicAgreement(
            topic=topic,
            label=label,
            n_labelled=n_labelled[topic],
            n_checked=n_checked[topic],
            agreement=_share(n_right[topic], n_checked[topic]),
            precision=_share(n_right[topic], n_found[topic]) if n_checked[topic] else None,
            kappa=_share(n_right[topic] - by_chance[topic], room[topic] * (n_checked[topic] > 0)),
            confused_with=int(confusions[topic].argmax()) if confusions[topic].any() else None,
            note=_note(n_checked[topic]),
        )
        for topic, label in sorted(labels.items())
    ]
    n_unchecked = sum(not topic.n_checked for topic in topics)
    left_out = f"It leaves out {n_unchecked:,} of the labels, which have too few rows to check."
    kappas = [topic.kappa for topic in topics if topic.kappa is not None]
    return LabelAgreement(
        n_labelled=n_texts,
        n_checked=n_rows,
        agreement=_share(n_right.sum(), n_checked.sum()),
        kappa=_share(sum(kappas), len(kappas)),
        note=_note(n_rows) or (left_out if n_unchecked else None),
        topics=topics,
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _note(n_checked: int) -> str | None:
    if n_checked >= _ENOUGH:
        return None
    return f"Too few rows for a firm figure: only {n_checked} checked." if n_checked else _TOO_FEW
