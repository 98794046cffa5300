"""Which columns suit a comparison, a score or weights."""

import re
from collections import Counter, defaultdict

import numpy as np
from pydantic import Field
from sqlalchemy import select

from app.analysis.schemas import FromCorpus
from app.analysis.values import numbers_in
from app.corpora.columns import role_of
from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.corpora.values.grouping import CELL_CHARS, group_cells
from app.corpora.values.headings import kind_of
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.tagging.tagging import Tagging

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 200_000
_READABLE_GROUPS = 12
_LABEL_CHARS = 60
_SHORT_SCALE = frozenset(range(11))
_FILLED_SHARE = 0.25  # an emptier column would be compared mostly with its blanks
_REPORT_GROUPS, _REPORT_SCORES = 3, 2

# The product's own, from an earlier export or from splitting.
_ADDED = re.compile(r"(uploaded_)*slda_|source_(id|start|end)$")


class SuitableColumns(FromCorpus):
    """Judged from a sample of the tagged rows. Each list has its likeliest column first."""

    groups: list[str] = Field(description="Those with 2 to 100 values that recur.")
    scores: list[str] = Field(description="Those of numbers that are not ids.")
    weights: list[str] = Field(description="Those of `scores` that have no negative number.")
    others: list[str] = Field(description="The metadata columns that are not among `scores`.")
    has_dates: bool
    compare: list[str] = Field(description="Those that a report compares, unless it is told.")
    score: list[str] = Field(description="Those that a report takes as scores, unless it is told.")


def suitable_columns(tagging: Tagging) -> SuitableColumns:
    groups, scores, weights, compare = [], dict[str, int](), [], dict[str, int]()
    n_rows, sample = _sample(tagging)
    for name, cells in sample.items():
        kind, grouping = kind_of(name), group_cells(cells, name)
        numbers = numbers_in(tagging, name, cells, "point")
        values, n_filled = set(numbers.values.values()), numbers.n_answered(cells)
        is_numeric = 2 * sum(map(cells.__getitem__, numbers.values)) > n_filled
        if is_numeric and len(values) > 1 and kind != "code" and not grouping.overlaps:
            is_scale = len(values) > 3 and values <= _SHORT_SCALE
            scores[name] = [kind == "score", kind == "duration", is_scale, True].index(True)
            weights += [name] if min(values) >= 0 else []
        if grouping.suits_groups(cells.total()):
            groups.append(name)
            is_short = max(map(len, grouping.names)) <= _LABEL_CHARS
            is_readable = grouping.n_values <= _READABLE_GROUPS and is_short
            if is_readable and kind != "weight" and n_filled >= _FILLED_SHARE * n_rows:
                compare[name] = is_numeric
    score = [name for name in sorted(scores, key=scores.__getitem__) if not is_weight(name)]
    score = [name for name in score if scores[name] < 3][:_REPORT_SCORES]
    taught = tagging.model.trained.facts.settings.label_column  # it differs by design
    chosen = [
        name for name in sorted(compare, key=compare.__getitem__) if name not in (*score, taught)
    ]
    return SuitableColumns(
        model_id=tagging.model.id,
        corpus_id=tagging.corpus.id,
        warnings=tagging.warnings(),
        groups=list(dict.fromkeys(chosen + groups)),
        scores=list(dict.fromkeys([*score, *scores])),
        weights=sorted(weights, key=lambda name: not is_weight(name)),
        others=[name for name in _metadata_columns(tagging, sample) if name not in scores],
        has_dates=not np.isnat(tagging.assignments.days[tagging.current]).all(),
        compare=chosen[:_REPORT_GROUPS],
        score=score,
    )


def is_weight(name: str) -> bool:
    """By its name alone, so it may as well be a parcel's."""
    return kind_of(name) == "weight"


def _metadata_columns(tagging: Tagging, sample: dict[str, Counter[str]]) -> list[str]:
    """Also those that are so nearly empty that the sample missed them."""
    read_as = ReadAs.model_validate(tagging.corpus.read_as)
    names = (name for name in tagging.corpus.columns if not _ADDED.match(name))
    return [name for name in names if name in sample or role_of(name, read_as) == "metadata"]


def _sample(tagging: Tagging) -> tuple[int, dict[str, Counter[str]]]:
    """A number of rows, and their cells that are not empty, in the corpus's order of columns."""
    serials, columns = tagging.assignments.serials[tagging.current], tagging.corpus.columns
    size = min(len(serials), _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns), 1))
    chosen = np.sort(np.random.default_rng(0).choice(serials, size, replace=False)).tolist()
    query = select(DocumentRow.meta).where(DocumentRow.corpus_id == tagging.corpus.id)
    cells: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (metadata,) in read_in_steps(tagging.context.db, query, chosen):
        for name, cell in metadata.items():
            if text := as_text(cell).strip():
                cells[name][text[:CELL_CHARS]] += 1
    names = dict.fromkeys([*columns, *cells])
    kept = [name for name in names if name in cells and not _ADDED.match(name)]
    return size, {name: cells[name] for name in kept}
