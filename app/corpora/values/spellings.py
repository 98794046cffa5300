"""Cells that are written differently and mean the same."""

import re
import unicodedata
from collections.abc import Collection

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")  # three zeros may be thousands
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
# "None" and "unknown" are missing here, since they are often one of the options.
_BLANK = re.compile(r"[-–—_.?/ ]*|#?n[/.] ?a|<na>|na|nan|\\n|\(?(null|blank|empty)\)?")
_ABBREVIATION = re.compile("[A-Z]{2,5}")


def plain_form(cell: str) -> str:
    """Return a key that ignores case, spaces, a final dot and zero decimals."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_INVISIBLE)
    form = " ".join(cell.casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(form)
    return whole[1] if whole else form.removesuffix(".") or form


def blanks_among(cells: Collection[str]) -> set[str]:
    """Return the cells that stand for an empty one, such as "-" and "N/A"."""
    blanks = {cell for cell in cells if len(cell) < 12 and _BLANK.fullmatch(plain_form(cell))}
    if blanks.isdisjoint(("NA", "-", "--")):
        return blanks
    others = set(cells) - blanks
    # Beside "EMEA" and "APAC", "NA" is a region. Beside "+", "-" is a sign.
    n_abbreviations = sum(bool(_ABBREVIATION.fullmatch(cell)) for cell in others - {"YES", "NO"})
    if 2 * n_abbreviations > len(others):
        blanks.discard("NA")
    return blanks - {"-", "--"} if "+" in others else blanks
