"""A corpus's column of labels, read and cleaned."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.codebook.spelling import is_placeholder, listed_in, name_key, natural_order, tidy
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.core.storage.database import Database
from app.corpora.columns import role_of
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.values.headers import folded
from app.http.schemas import invalid
from app.readers.options import ReadAs

FIELD = "label_column"
_MAX_CHARS = 200  # of a topic's name
_FEW_LABELS = 5  # so many may have a row each, in a trial on a handful of rows
_CHOICES_LISTED, _SHOWN = 100, 5


class NoLabels(Problem):
    """The corpus lacks the column, or has nothing in it."""

    def __init__(self, detail: str, choices: list[str] | None = None) -> None:
        super().__init__("invalid_request", f"{FIELD}: {detail}", field=FIELD, choices=choices)


class LabelColumn(NamedTuple):
    name: str  # as the corpus spells it
    labels: list[str]  # each in its usual spelling, in natural order
    by_serial: NDArray[np.int32]  # a position in `labels`, or -1
    warnings: list[Notice]


def read_label_column(db: Database, corpus: Corpus, version: int, asked: str) -> LabelColumn:
    name = asked
    if name not in corpus.columns:
        name = next((column for column in corpus.columns if folded(column) == folded(name)), name)
    with db.read() as session:
        query = select(DocumentRow.serial).where(in_version(corpus.id, version))
        serials = list(session.scalars(query.order_by(DocumentRow.serial)))
    rows: defaultdict[str, list[int]] = defaultdict(list)  # by spelling
    columns: dict[str, object] = {}
    cells = select(DocumentRow.serial, DocumentRow.meta).where(DocumentRow.corpus_id == corpus.id)
    for serial, metadata in read_in_steps(db, cells, serials):
        columns |= dict.fromkeys(metadata)
        if len(label := tidy(metadata.get(name))) > _MAX_CHARS:
            raise invalid(
                FIELD,
                f"{quoted(name)} holds free text, such as {quoted(label)}. A label has at most "
                f"{_MAX_CHARS} characters.",
            )
        if label:
            rows[label].append(serial)
    if name not in columns:
        raise _missing(corpus, name, list(columns)[:_CHOICES_LISTED])

    meant, warnings = _meanings(Counter({label: len(found) for label, found in rows.items()}))
    labels = sorted(set(meant.values()), key=natural_order)
    if not labels:
        but = f", only {some_of(list(rows))}" if rows else ""
        raise NoLabels(f"no row has a label in {quoted(name)}{but}.")
    if len(labels) > max(len(serials) / 2, _FEW_LABELS):
        raise invalid(
            FIELD,
            f"{quoted(name)} has {len(labels):,} different values in {len(serials):,} rows, so it "
            "seems to hold ids or free text. Choose a column in which rows share labels.",
        )
    by_serial = np.full(serials[-1] + 1, -1, np.int32)
    positions = {label: position for position, label in enumerate(labels)}
    for spelling, label in meant.items():
        by_serial[rows[spelling]] = positions[label]
    return LabelColumn(name, labels, by_serial, warnings)


def some_of(values: list[str]) -> str:
    more = f" and {len(values) - _SHOWN:,} more" if len(values) > _SHOWN else ""
    return ", ".join(map(quoted, values[:_SHOWN])) + more


def _meanings(counts: Counter[str]) -> tuple[dict[str, str], list[Notice]]:
    """The label that each spelling stands for, and what to tell of it. A placeholder has none."""
    # Among equally common spellings, the shortest and then one with a capital but not all.
    ranked = sorted(counts, key=lambda text: (-counts[text], len(text), text.isupper(), text))
    placeholders = [text for text in ranked if is_placeholder(text)]
    keys = {text: name_key(text) for text in ranked if not is_placeholder(text)}
    usual = {key: text for text, key in reversed(keys.items())}
    meant, lists, respelled = {}, [], []
    for text, key in keys.items():
        parts = [name_key(part) for part in listed_in(text)]
        if parts and parts != [key] and all(part in usual for part in parts):
            lists.append(text)
            key = parts[0]
        elif usual[key] != text:
            respelled.append(text)
        meant[text] = usual[key]
    told = (
        notice(
            "label_spellings",
            "These were read as other spellings of a label: {labels!r}.",
            labels=respelled,
        ),
        notice(
            "label_placeholders",
            "Rows with these placeholders count as having no label: {labels!r}.",
            labels=placeholders,
        ),
        notice(
            "label_lists",
            "A row has one label, so of each of these lists the first was taken: {labels!r}.",
            labels=lists,
        ),
    )
    return meant, [each for each in told if each.details["labels"]]


def _missing(corpus: Corpus, name: str, choices: list[str]) -> NoLabels:
    if name not in corpus.columns:
        cause = f"the corpus has no column {quoted(name)}."
    elif (role := role_of(name, ReadAs.model_validate(corpus.read_as))) == "metadata":
        cause = f"no row has a label in {quoted(name)}."
    else:
        cause = (
            f"{quoted(name)} was read as the rows' {role}. If it holds labels, upload the file "
            f"again and name another {role} column."
        )
    others = f"Its other columns are {some_of(choices)}." if choices else "It has no metadata."
    return NoLabels(f"{cause} {others}", choices)
