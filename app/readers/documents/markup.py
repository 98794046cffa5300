"""The text of an HTML page or cell, in one pass.

A parser that builds the tree as browsers do takes quadratic time and memory on nested tags: a page
of 13 kB can fill hundreds of megabytes. Text needs only the tags' edges.
"""

import html
import re

_BLOCK = re.compile(
    "address|article|aside|blockquote|br|caption|d[dt]|div|figcaption|footer|form|h[1-6r]|header|"
    "li|main|nav|[ou]l|option|p|pre|section|table|t[dhr]|title",
    re.IGNORECASE,
)
# Whatever is left open runs to the end, so that nothing is scanned twice.
MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(script|style)(?=[\s>]) (?![^<>]*/>) .*? (?:</\1\s*>|\Z)
    | </?(?P<tag>[a-z][^\s/>]*) (?:=\s*+"[^"]*"|=\s*+'[^']*'|[^>])*+ >?
    | <[!?][^>]*>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_LAYOUT = re.compile(
    r"</(?:p|div|span|a|b|i|u|em|strong|font|li|td|h[1-6]|pre|body|html)>"
    r"|<br ?/?>|\A\s*<(?:p|div)[ >]",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"&#?\w{2,10};")
_ENDLESS_REFERENCE = re.compile(r"&#[0-9]{20,};?")  # too long for `int`


def page_text(page: str) -> str:
    """Return a line of text for each block, without scripts, styles and comments."""
    lines = MARKUP.sub(_break_for, page.replace("\n", " ")).split("\n")
    plain = map(unescaped, lines)
    return "\n".join(filter(None, (" ".join(line.split()) for line in plain)))


def is_html(cell: str) -> bool:
    """Whether it is laid out with tags, where prose might only mention one."""
    return "<" in cell and bool(_LAYOUT.search(cell))


def cell_text(cell: str) -> str:
    """Strip tags only from a cell that is HTML. In a plain one, `<ann@example.com>` is text."""
    return page_text(cell) if is_html(cell) else _REFERENCE.sub(lambda m: unescaped(m[0]), cell)


def unescaped(text: str) -> str:
    return html.unescape(_ENDLESS_REFERENCE.sub("\ufffd", text))


def _break_for(markup: re.Match[str]) -> str:
    return "\n" if _BLOCK.fullmatch(markup["tag"] or "") else ""
