"""A corpus's columns of labels, read and cleaned."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import select

from app.codebook.codes import Code
from app.codebook.label_lists import split_labels
from app.codebook.label_ticks import is_ticked, tick_columns
from app.codebook.spelling import is_placeholder, name_key, natural_order, tidy
from app.core.errors import Problem, quoted
from app.core.notices import Notice, notice
from app.core.storage.database import Database
from app.corpora.columns import role_of
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.values.headers import folded
from app.corpora.values.lists import Parts, items_of
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text

Cell = str | Parts  # a text, or the items of a JSON or Python list
Sheet = dict[str, defaultdict[Cell, list[int]]]  # by column and cell, the serials of its rows

FIELD = "label_column"
_MAX_CHARS = 200  # of a topic's name
_FEW_LABELS = 5  # so many may have a row each, in a trial on a handful of rows
_CHOICES_LISTED, _SHOWN = 100, 5
_NO_CODE = set(map(name_key, ("none", "no code", "no codes", "no label", "no tags")))
_MOSTLY = 0.5  # of the rows; if more have no code, they are taken as not yet coded
_OUR_PREFIX = "slda_tag_"  # of an export's column for each topic
_WRAPPED_LIST = re.compile(r'\{\s*"\w+"\s*:\s*(\[.*\])\s*\}', re.DOTALL)  # as Label Studio writes
_PYTHON_GROUP = re.compile(r"""[({]['"].*['"],?[)}]""")  # a tuple or a set


class NoLabels(Problem):
    """The corpus lacks the column, or has nothing in it."""

    def __init__(self, detail: str, choices: list[str] | None = None) -> None:
        super().__init__("invalid_request", f"{FIELD}: {detail}", field=FIELD, choices=choices)


class LabelColumn(NamedTuple):
    name: str | list[str]  # as the corpus spells it
    labels: list[str]  # each in its usual spelling, in natural order or in that of their columns
    table: csr_array  # of booleans, serials x labels
    is_coded: NDArray[np.bool_]  # by serial; also true where a row was found to have no code
    by_serial: NDArray[np.int32]  # the position in `labels` of a row's first, or -1
    has_several: bool  # whether any row has several labels
    warnings: list[Notice]

    @property
    def title(self) -> str:
        return some_of(column_names(self.name))


def column_names(asked: str | list[str] | None) -> list[str]:
    return [asked] if isinstance(asked, str) else asked or []


def read_label_column(
    db: Database, corpus: Corpus, version: int, asked: str | list[str], codes: Sequence[Code] = ()
) -> LabelColumn:
    """A label that stands for one of `codes` is spelled as that code's name."""
    spelled = {folded(name): name for name in reversed(list(corpus.columns))}
    given = (n if n in corpus.columns else spelled.get(folded(n), n) for n in column_names(asked))
    names = list(dict.fromkeys(given))
    with db.read() as session:
        query = select(DocumentRow.serial).where(in_version(corpus.id, version))
        serials = list(session.scalars(query.order_by(DocumentRow.serial)))
    sheet: Sheet = {name: defaultdict(list) for name in names}
    columns: dict[str, object] = {}
    cells = select(DocumentRow.serial, DocumentRow.meta).where(DocumentRow.corpus_id == corpus.id)
    for serial, metadata in read_in_steps(db, cells, serials):
        columns |= dict.fromkeys(metadata)
        for name in names:
            if (cell := _cell(metadata.get(name))) != "":
                sheet[name][cell].append(serial)
    for name in names:
        is_unused = len(names) > 1 and name in corpus.columns and _role(corpus, name) == "metadata"
        if name not in columns and not is_unused:
            raise _missing(corpus, name, list(columns)[:_CHOICES_LISTED])
    return _labels_of(sheet, serials, names[0] if isinstance(asked, str) else names, codes)


def some_of(values: list[str]) -> str:
    more = f" and {len(values) - _SHOWN:,} more" if len(values) > _SHOWN else ""
    return ", ".join(map(quoted, values[:_SHOWN])) + more


def _cell(value: Any) -> Cell:
    text = as_text(value).strip()
    if wrapped := _WRAPPED_LIST.fullmatch(text):
        text = wrapped[1]
    if _PYTHON_GROUP.fullmatch(text):
        text = f"[{text[1:-1]}]"
    return text if (items := items_of(text)) == (text,) else items


def _labels_of(
    sheet: Sheet, serials: list[int], name: str | list[str], codes: Sequence[Code]
) -> LabelColumn:
    known = {spelling: code.name for code in codes for spelling in code.spellings}
    counts = {
        column: Counter(
            {tidy(c if isinstance(c, str) else list(c)): len(r) for c, r in its.items()}
        )
        for column, its in sheet.items()
    }
    ticks = set() if isinstance(name, str) else tick_columns(counts, FIELD)
    written = Counter[Cell]()
    for column in sheet.keys() - ticks:
        written.update({cell: len(rows) for cell, rows in sheet[column].items()})
    headings = {
        column: tidy(column.removeprefix(_OUR_PREFIX)) for column in sheet if column in ticks
    }
    lists, doubtful = _lists(written, [*known, *headings.values()])

    found: list[
        tuple[str, list[int]]
    ] = []  # a spelling and its rows, each row's first coming first
    parts: Parts
    says_none = np.zeros(serials[-1] + 1, np.bool_)
    for column, cells in sheet.items():
        for cell, rows in cells.items():
            if column in ticks:
                ticked = is_ticked(cell) if isinstance(cell, str) else None
                parts, is_none = (headings[column],) if ticked else (), ticked is False
            else:
                parts, is_none = lists[cell], cell == ()
            says_none[rows] |= is_none or any(name_key(part) in _NO_CODE for part in parts)
            found += [(part, rows) for part in parts]
    spellings = Counter(dict.fromkeys(headings.values(), 0))
    for spelling, rows in found:
        spellings[spelling] += len(rows)
    meant, warnings = _meanings(spellings, known)
    in_order = [meant[heading] for heading in headings.values() if heading in meant]
    labels = list(dict.fromkeys([*in_order, *sorted(set(meant.values()), key=natural_order)]))
    if not any(spellings[spelling] for spelling in meant):
        but = f", only {some_of(list(+spellings))}" if +spellings else ""
        raise NoLabels(f"no row has a label in {some_of(list(sheet))}{but}.")
    n_new = len(set(labels) - {*known.values(), *headings.values()})
    _refuse_free_text(labels, n_new, len(serials), spellings.total(), some_of(list(sheet)))
    if codes and (strangers := [label for label in labels if label not in known]):
        warnings.append(
            notice(
                "labels_not_in_codebook",
                "These labels are not in the codebook, so they follow its codes: {labels!r}.",
                labels=strangers,
            )
        )

    positions = {label: position for position, label in enumerate(labels)}
    found = [(spelling, rows) for spelling, rows in found if spelling in meant]
    row_of = np.concatenate([rows for _, rows in found])
    numbers = np.array([positions[meant[spelling]] for spelling, _ in found], np.int32)
    label_of = numbers.repeat([len(rows) for _, rows in found])
    shape = len(says_none), len(labels)
    table = csr_array((np.ones(len(row_of), np.bool_), (row_of, label_of)), shape=shape)
    by_serial = np.full(len(says_none), -1, np.int32)
    labelled, firsts = np.unique(row_of, return_index=True)
    by_serial[labelled] = label_of[firsts]

    is_coded, says_none = by_serial >= 0, says_none & (by_serial < 0)
    is_coded[serials] |= _were_read(is_coded[serials], says_none[serials])
    if n_unread := int((says_none & ~is_coded).sum()):
        warnings.append(
            notice(
                "rows_not_coded",
                "Rows with no code ({n_rows:,}) were taken as not yet coded, since they are most "
                "of the sheet or its end. To teach that a row has no code, keep its 0 or `none`, "
                "and leave the uncoded rows blank.",
                n_rows=n_unread,
            )
        )
    if doubtful := [label for label in dict.fromkeys(map(tidy, doubtful)) if label in positions]:
        warnings.append(
            notice(
                "labels_may_be_lists",
                "These were each read as one label, though they hold a separator: {labels!r}. If "
                "they are lists, separate their labels with semicolons, or give a `codebook`.",
                labels=doubtful,
            )
        )
    has_several = table.nnz > len(labelled)
    return LabelColumn(name, labels, table, is_coded, by_serial, has_several, warnings)


def _lists(written: Counter[Cell], known: list[str]) -> tuple[dict[Cell, Parts], list[str]]:
    """Each cell's labels, and those that may be lists. An item of a JSON list is one label."""
    lists: dict[Cell, Parts] = {c: c for c in written if isinstance(c, tuple)}
    texts = {cell: n for cell, n in written.items() if isinstance(cell, str)}
    lists |= {text: (text,) for text in texts if is_placeholder(text)}
    unread = {text: n for text, n in texts.items() if text not in lists}
    split = split_labels(unread, chain(known, *lists.values()))
    lists.update(split.labels.items())
    return {c: tuple(filter(None, map(tidy, its))) for c, its in lists.items()}, split.doubtful


def _were_read(has_label: NDArray[np.bool_], says_none: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rows that a person found to have no code. A 0 or `[]` may also fill the uncoded rows."""
    if 10 * (~has_label & ~says_none).sum() >= says_none.sum():  # Those are blank here.
        return says_none
    end = np.flatnonzero(has_label)[-1] + 1
    share = (says_none[:end].sum() + 1) / (end + 2)
    if share > _MOSTLY:
        return np.zeros_like(says_none)
    is_chance = share ** (len(says_none) - end) > 0.01
    return says_none & (np.arange(len(says_none)) < (len(says_none) if is_chance else end))


def _refuse_free_text(labels: list[str], n_new: int, n_rows: int, n_uses: int, title: str) -> None:
    if len(longest := max(labels, key=len)) > _MAX_CHARS:
        raise invalid(
            FIELD,
            f"{title} holds free text, such as {quoted(longest)}. A label has at most "
            f"{_MAX_CHARS} characters.",
        )
    if n_new > max(n_rows / 2, n_uses / 2, _FEW_LABELS):
        raise invalid(
            FIELD,
            f"{title} has {len(labels):,} different values in {n_rows:,} rows, so it "
            "seems to hold ids or free text. Choose a column in which rows share labels.",
        )


def _meanings(counts: Counter[str], known: dict[str, str]) -> tuple[dict[str, str], list[Notice]]:
    """The label that each spelling stands for, and what to tell of it. A placeholder has none."""
    # Among equally common spellings, the shortest and then one with a capital but not all.
    ranked = sorted(counts, key=lambda text: (-counts[text], len(text), text.isupper(), text))
    keys = {text: name_key(text) for text in ranked}
    no_labels = _NO_CODE | {keys[text] for text in ranked if is_placeholder(text)}
    no_labels -= set(map(name_key, known))
    usual = {key: text for text, key in reversed(keys.items())}
    usual |= {name_key(spelling): name for spelling, name in known.items()}
    meant = {text: usual[key] for text, key in keys.items() if key not in no_labels}
    told = (
        notice(
            "label_spellings",
            "These were read as other spellings of a label: {labels!r}.",
            labels=[text for text, label in meant.items() if text != label and text not in known],
        ),
        notice(
            "label_placeholders",
            "Rows with these placeholders count as having no label: {labels!r}.",
            labels=[text for text in ranked if text not in meant],
        ),
    )
    return meant, [each for each in told if each.details["labels"]]


def _role(corpus: Corpus, name: str) -> str:
    return role_of(name, ReadAs.model_validate(corpus.read_as))


def _missing(corpus: Corpus, name: str, choices: list[str]) -> NoLabels:
    if name not in corpus.columns:
        cause = f"the corpus has no column {quoted(name)}."
    elif (role := _role(corpus, name)) == "metadata":
        cause = f"no row has a label in {quoted(name)}."
    else:
        cause = (
            f"{quoted(name)} was read as the rows' {role}. If it holds labels, upload the file "
            f"again and name another {role} column."
        )
    others = f"Its other columns are {some_of(choices)}." if choices else "It has no metadata."
    return NoLabels(f"{cause} {others}", choices)
