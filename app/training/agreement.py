"""How often a labelled text gets its label when the training is not shown it."""

import numpy as np

from app.codebook.agreement import LabelAgreement, TopicAgreement
from app.models.schemas import ModelSettings
from app.models.store import ServedModel
from app.training.labels import LabelledTexts
from slda_engine.service import cross_validate

_ENOUGH = 10  # checked texts, below which one more or less moves a share by over a tenth
_TOO_FEW = "Too few rows to check: a label needs two different texts, one to hide."


def label_agreement(
    taught: LabelledTexts, settings: ModelSettings, base: ServedModel | None, n_threads: int
) -> LabelAgreement:
    """A topic that an edit emptied takes no texts, so the check goes without those."""
    n_emptied = int(base.trained.parameters.emptied.sum()) if base else 0
    facts = taught.examples.facts
    given = facts.labels
    used = np.unique(given[given >= 0])
    numbers = np.where(given < 0, -1, np.searchsorted(used, given))
    found = cross_validate(
        taught.examples.counts,
        facts._replace(labels=numbers),
        taught.examples.from_column,
        settings.n_topics - n_emptied,
        seed=settings.seed,
        n_threads=n_threads,
    )
    # The check's free topics are not the model's, so they all count as one.
    free, checked = settings.n_topics, found >= 0
    table = np.zeros((free, free + 1), np.int32)
    np.add.at(table, (given[checked], np.append(used, free)[found[checked].clip(max=len(used))]), 1)
    n_labelled = np.bincount(taught.topics, minlength=free)
    n_right, n_checked, n_found = table.diagonal().copy(), table.sum(axis=1), table.sum(axis=0)
    np.fill_diagonal(table, 0)
    topics = [
        TopicAgreement(
            topic=topic,
            label=label,
            n_labelled=n_labelled[topic],
            n_checked=n_checked[topic],
            agreement=_share(n_right[topic], n_checked[topic]),
            precision=_share(n_right[topic], n_found[topic]) if n_checked[topic] else None,
            confused_with=int(table[topic, :free].argmax()) if table[topic, :free].any() else None,
            note=_note(n_checked[topic]),
        )
        for topic, label in sorted(settings.labelled_topics().items())
    ]
    n_unchecked = sum(not topic.n_checked for topic in topics)
    left_out = f"It leaves out {n_unchecked:,} of the labels, which have too few rows to check."
    return LabelAgreement(
        n_labelled=len(taught.topics),
        n_checked=n_checked.sum(),
        agreement=_share(n_right.sum(), n_checked.sum()),
        note=_note(n_checked.sum()) or (left_out if n_unchecked else None),
        topics=topics,
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _note(n_checked: int) -> str | None:
    if n_checked >= _ENOUGH:
        return None
    return f"Too few rows for a firm figure: {n_checked} were checked." if n_checked else _TOO_FEW
