"""The type that the loaders give a metadata column. It is text unless another changes no cell."""

import re

# No leading zero or plus sign, and no more whole digits than a float holds.
_NUMBER = re.compile(
    r"(?!-0$)-?(?:0|[1-9][0-9]{0,14})(?:\.(?P<decimals>[0-9]{1,20}))?(?:e[+-][0-9]{2})?"
)


class ColumnType:
    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._n_decimals: set[int] = set()
        self._is_padded = False

    def add(self, cell: str) -> None:
        if not cell or "text" in self._kinds:
            return
        if number := _NUMBER.fullmatch(cell):
            self._kinds.add("integer" if cell.lstrip("-").isdigit() else "number")
            if decimals := number["decimals"]:
                self._n_decimals.add(len(decimals))
                self._is_padded |= decimals[1:].endswith("0")
        else:
            self._kinds.add("boolean" if cell in ("true", "false") else "text")

    @property
    def name(self) -> str:
        # "1.10" beside "1.9" is a version or a section, and beside "1.95" a measurement.
        if self._is_padded and len(self._n_decimals) > 1:
            return "text"
        kinds = self._kinds - {"integer"} if "number" in self._kinds else self._kinds
        return next(iter(kinds)) if len(kinds) == 1 else "text"
