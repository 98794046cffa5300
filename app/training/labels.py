"""A training's labelled texts: each one's topic, and how often the model finds it unaided."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.codebook.label_column import LabelColumn, read_label_column
from app.core.context import Context
from app.core.notices import Notice, notice
from app.corpora.rows import find_corpus
from app.encoders.store import load_encoder
from app.models.edits import Edits
from app.models.schemas import LabelAgreement, ModelSettings
from app.models.store import ServedModel
from app.training.agreement import agreement_of
from app.training.dataset import Dataset
from app.training.meanings import code_meanings
from slda_engine.service import RowFacts, cross_validate, guess_examples, membership

Topics = NDArray[np.int32]

_FEW_LABELLED = 2


@dataclass(frozen=True)
class Examples:
    """The training documents, and after them each label's own name as one more example."""

    counts: csr_array
    facts: RowFacts
    from_column: NDArray[np.bool_]  # False for a name, and for a text that an edit assigned


@dataclass(frozen=True)
class LabelledTexts:
    edits: Edits  # the distinct texts that the column gives a topic
    n_rows: int  # that have a label in the column
    examples: Examples
    warnings: list[Notice]


def label_column_of(
    context: Context, corpus_id: str, version: int, settings: ModelSettings
) -> LabelColumn | None:
    if settings.label_column is None:
        return None
    with context.db.read() as session:
        corpus = find_corpus(session, corpus_id)
    return read_label_column(context.db, corpus, version, settings.label_column, settings.codebook)


def read_taught(
    context: Context,
    dataset: Dataset,
    column: LabelColumn | None,
    settings: ModelSettings,
    base: ServedModel | None,
) -> LabelledTexts:
    """A text that an edit of the base assigned stays so, whatever its label."""
    label_topics, edits = settings.label_topics, base.trained.edits if base else Edits()
    row_topics = np.full(len(dataset.serials), -1, np.int32)
    if column:
        numbers = np.array([*(label_topics.get(name, -1) for name in column.labels), -1], np.int32)
        row_topics = numbers[column.by_serial[dataset.serials]]
    rows = np.flatnonzero(row_topics >= 0)
    digests, topics, disputed = _one_for_each_text(dataset.digests[rows], row_topics[rows])
    assigned = edits.only(~edits.is_label)
    is_free = assigned.assigned(digests) < 0
    digests, topics = digests[is_free], topics[is_free]

    training = dataset.digests[dataset.document_rows]
    labels = assigned.assigning(digests, topics).assigned(training)
    labels = _with_guesses(context, dataset, labels, settings, len(base.codebook) if base else 0)
    examples = _with_names(context, dataset, labels, np.isin(training, digests), label_topics)

    warnings = label_warnings(column, settings, examples)
    if column and column.has_several:
        warnings.append(
            notice(
                "label_lists",
                "The model gives a row one tag, so rows with several labels ({n_rows:,}) keep the "
                "first. To learn them all, set `tags_per_row` to `several`.",
                n_rows=int((column.table.sum(axis=1) > 1).sum()),
            )
        )
    if len(disputed):
        involved = set(row_topics[np.isin(dataset.digests, disputed)].tolist())
        names = [label for label, topic in label_topics.items() if topic in involved]
        warnings.append(
            notice(
                "disputed_labels",
                "Texts with more than one label ({n_texts:,}) keep the one that most of their "
                "rows have, or else the first. They are under {labels!r}.",
                n_texts=len(disputed),
                labels=names,
            )
        )
    labelled = Edits().assigning(digests, topics, is_label=True)
    return LabelledTexts(labelled, len(rows), examples, warnings)


def label_warnings(
    column: LabelColumn | None, settings: ModelSettings, examples: Examples
) -> list[Notice]:
    warnings, labels = (list(column.warnings), column.labels) if column else ([], [])
    label_topics = settings.label_topics
    if dissolved := [label for label in labels if label not in label_topics]:
        warnings.append(
            notice(
                "dissolved_labels",
                "These labels were left out, since their topics were dissolved: {labels!r}.",
                labels=dissolved,
            )
        )
    has_words = examples.facts.labels[np.diff(examples.counts.indptr) > 0]
    taught = set(has_words.tolist())
    if untaught := [label for label, topic in label_topics.items() if topic not in taught]:
        warnings.append(
            notice(
                "labels_without_words",
                "These labels have no text of their own with a known word, so their topics may be "
                "about anything: {labels!r}. Label more rows.",
                labels=untaught,
            )
        )
    return warnings


def _one_for_each_text(
    digests: NDArray[np.uint64], topics: Topics
) -> tuple[NDArray[np.uint64], Topics, NDArray[np.uint64]]:
    """Each text and its commonest topic, and the texts that have several."""
    pairs = np.column_stack([digests, topics.astype(np.uint64)])
    _, firsts, votes = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    best_first = firsts[np.lexsort((firsts, -votes))]
    texts, best, n_topics = np.unique(digests[best_first], return_index=True, return_counts=True)
    return texts, topics[best_first[best]], texts[n_topics > 1]


def _with_guesses(
    context: Context, dataset: Dataset, labels: Topics, settings: ModelSettings, n_inherited: int
) -> Topics:
    """A new code with few labelled texts also learns from those that best fit its meaning."""
    sizes = np.bincount(labels[labels >= 0], minlength=settings.n_topics)
    needy = [t for t, _ in settings.coded_topics() if t >= n_inherited and sizes[t] < _FEW_LABELLED]
    if not needy:
        return labels
    topics = np.unique([*settings.label_topics.values()])
    found = guess_examples(
        dataset.counts,
        dataset.encoded.vectors if dataset.encoded else np.zeros((len(labels), 0), np.float32),
        *code_meanings(context, dataset, settings, topics),
        1 - len(topics) / settings.n_topics,
        settings.seed,
    )
    guessed = np.append(topics, -1)[found]
    return np.where((labels < 0) & np.isin(guessed, needy), guessed, labels).astype(np.int32)


def _with_names(
    context: Context,
    dataset: Dataset,
    labels: Topics,
    from_column: NDArray[np.bool_],
    label_topics: dict[str, int],
) -> Examples:
    """A name such as "B7" or "Other" has no known word, so the engine passes over it."""
    names, pipeline = [label.replace("_", " ") for label in label_topics], dataset.pipeline
    counts = vstack(
        [dataset.counts, pipeline.count(names).bags.to_matrix(len(pipeline.words))], format="csr"
    )
    vectors, wording = np.zeros((counts.shape[0], 0), np.float32), csr_array((counts.shape[0], 0))
    if dataset.encoded:
        encoder = load_encoder(context, dataset.encoded.id)
        vectors = np.vstack([dataset.encoded.vectors, encoder.encode(names)])
    if dataset.wording is not None:
        blank = csr_array((len(names), dataset.wording.shape[1]), dtype=np.float32)
        wording = vstack([dataset.wording, blank], format="csr")
    topics = np.array([*labels, *label_topics.values()], np.intp)
    return Examples(
        counts, RowFacts(vectors, wording, topics), np.pad(from_column, (0, len(names)))
    )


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
    # The check's free topics are not the model's, so they count as no tag.
    width, checked = settings.n_topics, found >= 0
    tags = np.append(used, -1)[found[checked].clip(max=len(used))]
    return agreement_of(
        membership(given[checked], width).astype(np.int32),
        membership(tags, width).astype(np.int32),
        np.bincount(taught.edits.topics, minlength=width),
        len(taught.edits.digests),
        settings.labelled_topics(),
    )
