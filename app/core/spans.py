"""The words that a tag's spans point to, as exports and commands show them."""

from collections.abc import Iterable


def spanned(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """An ellipsis stands for the words between two of them."""
    pieces, last = list[str](), None
    for start, end in spans:
        if last is not None:
            start, end = max(start, last), max(end, last)  # Two tags' spans may overlap.
            gap = text[last:start]
            pieces.append(" … " if any(map(str.isalnum, gap)) else gap)
        pieces.append(text[start:end])
        last = end
    return text if pieces == [text] else "".join(pieces).rstrip(",;，； ").strip()
