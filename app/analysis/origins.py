"""Which tagged rows an upload cut from one row: its passages, and its answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from app.corpora.rows import read_in_steps
from app.corpora.tables import DocumentRow
from app.tagging.tagging import Tagging

# Uploads add these cells, with `_` in front if the file has a column of that name.
_PASSAGE_CELLS = ("source_id", "source_start", "source_end")
_QUESTION = "question"


def origins(tagging: Tagging) -> NDArray[np.int64]:
    """D: equal for the parts of one uploaded row."""
    names = {name.lstrip("_") for name in tagging.corpus.columns}
    if not (names.issuperset(_PASSAGE_CELLS) or _QUESTION in names):
        return np.arange(len(tagging.assignments.serials))
    key = ("origins", tagging.tagging_id, tagging.corpus.version)
    return tagging.context.cache.get(key, lambda: _read(tagging))


def _read(tagging: Tagging) -> NDArray[np.int64]:
    row, serials = DocumentRow, tagging.assignments.serials
    query = select(row.serial, row.document_id, row.date, row.meta)
    query = query.where(row.corpus_id == tagging.corpus.id)
    places = {name: place for place, name in enumerate(tagging.corpus.columns)}
    by_serial, codes = np.zeros(serials.max() + 1, np.int64), dict[str, int]()
    last_name, last_row, last_place = "", None, 0
    found = read_in_steps(tagging.context.db, query, sorted(serials.tolist()), in_order=True)
    for serial, name, date, metadata in found:
        added = _added(metadata)
        if added.keys() >= set(_PASSAGE_CELLS):
            name = str(added["source_id"])
        place = places.get(str(added.get(_QUESTION)))
        if place is not None and name not in codes:
            # Where the file had no ids, a row's answers follow each other with the same cells.
            whole, colon, _ = name.rpartition(":")
            shared = date, {k: v for k, v in metadata.items() if k.lstrip("_") not in added}
            if not colon:
                whole = last_name if shared == last_row and place > last_place else name
            codes[name] = codes.setdefault(whole, len(codes))
            last_name, last_row, last_place = name, shared, place
        by_serial[serial] = codes.setdefault(name, len(codes))
    return by_serial[serials]


def _added(metadata: dict[str, Any]) -> dict[str, Any]:
    """The upload's own come last, so they replace a file's cells of those names."""
    cells = ((name.lstrip("_"), cell) for name, cell in metadata.items())
    return {name: cell for name, cell in cells if name in (*_PASSAGE_CELLS, _QUESTION)}
