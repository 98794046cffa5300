import re
from collections import Counter, defaultdict

import numpy as np
from sqlalchemy import select

from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.findings.columns.schemas import SuitableColumns
from app.findings.values.numbers import SHORT_SCALE
from app.findings.values.quantities import numbers_in
from app.readers.tables.roles import as_text
from app.tagging.assignments.source import Source
from app.tagging.exploring.columns import plain_form

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 200_000
_CELL_CHARS = 201
_MAX_GROUPS = 100
_READABLE_GROUPS = 12
_LABEL_CHARS = 60
_NUMBERS_SHARE = 0.8
_FILLED_SHARE = 0.25  # an emptier column would be compared mostly with its blanks
_REPORT_GROUPS, _REPORT_SCORES = 3, 2

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_SCORE = re.compile(
    r"rating|score|satisf|recommend|likely|bewertung|zufrieden|puntua|valora|calific|оценк|评分"
    r"|\b(nps|csat|ces|stars?|sterne|notes?|nota)\b"
)
_MEASURE = re.compile(
    r"\b(hours?|hrs|minut\w+|mins|days|time|stunden|horas|heures)\b|duration|dauer"
)
_WEIGHT = re.compile(r"weight|\bwg?t\b|gewicht|poids|\bpeso|pond[eé]ra")
_CODE = re.compile(r"\b(id|no|nr|code|zip|postcode|phone|year|month|week|quarter|wave|version)\b")
# The product's own, from an earlier export or from splitting.
_ADDED = re.compile(r"(uploaded_)*slda_|source_(id|start|end)$")


def suitable_columns(source: Source) -> SuitableColumns:
    groups, scores, weights, compare = [], dict[str, int](), [], dict[str, int]()
    n_rows, sample = _sample(source)
    for name, cells in sample.items():
        words, forms = _as_words(name), {plain_form(cell) for cell in cells}
        numbers = numbers_in(source, cells, "point")
        values = set(numbers.values.values())
        n_filled = sum(n for cell, n in cells.items() if numbers.faults.get(cell) != "blank")
        is_numeric = sum(map(cells.__getitem__, numbers.values)) >= _NUMBERS_SHARE * n_filled > 0
        if is_numeric and len(values) > 1 and not _CODE.search(words):
            is_scale = len(values) > 3 and values <= SHORT_SCALE
            likely = [_SCORE.search(words), _MEASURE.search(words), is_scale, True]
            scores[name] = next(rank for rank, holds in enumerate(likely) if holds)
            weights += [name] if min(values) >= 0 else []
        if 2 <= len(forms) <= min(_MAX_GROUPS, cells.total() / 2):
            groups.append(name)
            is_readable = len(forms) <= _READABLE_GROUPS and max(map(len, forms)) <= _LABEL_CHARS
            if is_readable and not is_weight(name) and n_filled >= _FILLED_SHARE * n_rows:
                compare[name] = is_numeric
    score = [name for name in sorted(scores, key=scores.__getitem__) if not is_weight(name)]
    score = [name for name in score if scores[name] < 3][:_REPORT_SCORES]
    taught = source.model.trained.facts.settings.label_column  # it differs by design
    chosen = [
        name for name in sorted(compare, key=compare.__getitem__) if name not in (*score, taught)
    ]
    return SuitableColumns(
        model_id=source.model.id,
        corpus_id=source.corpus.id,
        warnings=source.warnings(),
        groups=list(dict.fromkeys(chosen + groups)),
        scores=list(dict.fromkeys([*score, *scores])),
        weights=sorted(weights, key=lambda name: not is_weight(name)),
        has_dates=not np.isnat(source.assignments.days[source.current]).all(),
        compare=chosen[:_REPORT_GROUPS],
        score=score,
    )


def is_weight(name: str) -> bool:
    """By its name alone, so it may as well be a parcel's."""
    return bool(_WEIGHT.search(_as_words(name)))


def _as_words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).casefold()


def _sample(source: Source) -> tuple[int, dict[str, Counter[str]]]:
    """A number of rows, and their cells that are not empty, in the corpus's order of columns."""
    serials, columns = source.assignments.serials[source.current], source.corpus.columns
    size = min(len(serials), _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns), 1))
    chosen = np.sort(np.random.default_rng(0).choice(serials, size, replace=False)).tolist()
    query = select(DocumentRow.meta).where(DocumentRow.corpus_id == source.corpus.id)
    cells: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (metadata,) in read_in_steps(source.context.db, query, chosen):
        for name, cell in metadata.items():
            if text := as_text(cell).strip():
                cells[name][text[:_CELL_CHARS]] += 1
    names = dict.fromkeys([*columns, *cells])
    kept = [name for name in names if name in cells and not _ADDED.match(name)]
    return size, {name: cells[name] for name in kept}
