"""The workbook's tagged rows, without contact details. The export of the rows has them in full."""

import re
from collections.abc import Iterator
from typing import Any

from app.exports.layouts import AddedColumns
from app.exports.rows import TaggedRows
from app.readers.options import ReadAs
from app.tagging.filters import Matches
from app.tagging.tagging import Tagging
from app.text.contacts import NUMBER_LABEL, masked, masked_apart

# In a cell of its own, a number is taken for a measure or an id, unless the column says otherwise.
_MEASURE = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d+)?")
_PRIVATE = re.compile(
    r"phone|mobil|(?<![a-z])(tel|cell|fax|card|iban)(?![a-z])|contact|acc(oun)?t|konto", re.I
)
_LEAST_PRIVATE = 100_000  # a smaller number is a rating of the phone, or a count of accounts


class MaskedRows(TaggedRows):
    def __init__(self, tagging: Tagging, matches: Matches, columns: AddedColumns) -> None:
        super().__init__(tagging, matches, columns, with_id=False)
        self._keys = self.header  # some of which hold a topic's name
        self.header = list(masked_apart(self._keys).values())

    def cells(self) -> Iterator[list[Any]]:
        for record in map(self._columns.in_cells, self.records()):
            yield [record.get(name) for name in self._keys]

    def records(self) -> Iterator[dict[str, Any]]:
        read_as = ReadAs.model_validate(self._source.corpus.read_as)
        private = {*read_as.text_columns, *filter(_PRIVATE.search, self.uploaded_header)}

        def shown(name: str, cell: Any) -> Any:
            if name in private and isinstance(cell, int | float) and cell >= _LEAST_PRIVATE:
                return NUMBER_LABEL
            if isinstance(cell, list):
                return [shown(name, each) for each in cell]
            if isinstance(cell, dict):
                return {key: shown(name, each) for key, each in cell.items()}
            if not isinstance(cell, str):
                return cell
            is_key = name in (read_as.id_column, read_as.date_column) and "@" not in cell
            if name not in private and (is_key or _MEASURE.fullmatch(cell)):
                return cell
            return cell if (mask := masked(cell)) == cell else mask  # a cell may know its kind

        for record in super().records():
            yield {name: shown(name, cell) for name, cell in record.items()}
