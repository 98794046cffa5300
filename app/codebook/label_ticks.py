"""Sheets that have a column for each code, with a tick in the rows that have it."""

from collections import Counter
from collections.abc import Mapping

from app.codebook.spelling import is_placeholder, name_key
from app.core.errors import quoted
from app.http.schemas import invalid

_YES = """1 x y yes true t ✓ ✔ ✔️ ☑ ✅ √ × * checked selected ja j oui si sí sim wahr vrai verdadero
    да 是 はい ○ positive negative neutral mixed"""
_NO = """0 n no false f ☐ unchecked notselected nein nee non não falsch faux falso нет 否 いいえ"""
_TICKS = {name_key(word): words is _YES for words in (_YES, _NO) for word in words.split()}


def is_ticked(cell: str) -> bool | None:
    """None if it says neither."""
    return _TICKS.get(name_key(cell))


def tick_columns(columns: Mapping[str, Counter[str]], field: str) -> set[str]:
    """Those that each stand for a code. The others hold labels, as Code 1 and Code 2 do."""
    filled = {
        name: Counter({cell: n for cell, n in cells.items() if not is_placeholder(cell)})
        for name, cells in columns.items()
    }
    strays = {name: [c for c in cells if is_ticked(c) is None] for name, cells in filled.items()}
    values = {name_key(cell) for cells in filled.values() for cell in cells}
    if values == {"1", "2"} and len(columns) > 2:
        raise invalid(field, "the columns hold 1 and 2, and either may mean yes. Use 1 and 0.")
    ticks = {
        name
        for name, cells in filled.items()
        if 2 * sum(cells[cell] for cell in strays[name]) < cells.total()
    }
    # Beside a column of numbers, a 1 is a code's number.
    others = (cell for name in filled.keys() - ticks for cell in filled[name])
    if not ticks or any(name_key(c).isdigit() or is_ticked(c) is not None for c in others):
        return set()
    for name in columns:
        if name in ticks and strays[name]:
            raise invalid(
                field,
                f"{quoted(name)} seems to tick the rows that have that code, but it also holds "
                f"{quoted(strays[name][0])}. Use 1 for yes, and 0 or a blank for no.",
            )
    return ticks | {name for name, cells in filled.items() if not cells}
