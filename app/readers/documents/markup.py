"""The text of an HTML page, in one pass.

A parser that builds the tree as browsers do takes quadratic time and memory on nested tags: a page
of 13 kB can fill hundreds of megabytes. Text needs only the tags' edges.
"""

import codecs
import html
import re

from app.readers.options import is_file_encoding

_BLOCK = re.compile(
    "address|article|aside|blockquote|br|caption|d[dt]|div|figcaption|footer|form|h[1-6r]|header|"
    "li|main|nav|[ou]l|option|p|pre|section|table|t[dhr]|title",
    re.IGNORECASE,
)
# Whatever is left open runs to the end, so that nothing is scanned twice.
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(script|style)(?=[\s>]) (?![^<>]*/>) .*? (?:</\1\s*>|\Z)
    | </?(?P<tag>[a-z][^\s/>]*) (?:=\s*+"[^"]*"|=\s*+'[^']*'|[^>])*+ >?
    | <[!?][^>]*>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_ENDLESS_REFERENCE = re.compile(r"&#[0-9]{20,};?")  # too long for `int`
_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]{1,30})""", re.IGNORECASE)


def page_text(page: str) -> str:
    """A line for each block, without scripts, styles and comments."""
    lines = _MARKUP.sub(_break_for, page.replace("\n", " ")).split("\n")
    plain = (html.unescape(_ENDLESS_REFERENCE.sub("\ufffd", line)) for line in lines)
    return "\n".join(filter(None, (" ".join(line.split()) for line in plain)))


def declared_encoding(head: bytes) -> str | None:
    if (found := _CHARSET.search(head)) is None:
        return None
    name = found[1].decode().lower()
    if not is_file_encoding(name):
        return None
    # Browsers read these two as Windows-1252, so pages are written that way.
    return "windows-1252" if codecs.lookup(name).name in ("iso8859-1", "ascii") else name


def _break_for(markup: re.Match[str]) -> str:
    return "\n" if _BLOCK.fullmatch(markup["tag"] or "") else ""
