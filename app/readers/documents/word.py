"""The text of a Word file as Word shows it with all changes accepted, and then its notes.

Tags are known by their local names, which strict and macro-enabled files share with usual ones.
"""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from app.core.limits import Limits
from app.readers.archive import Event, xml_events

_BODY_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
# Removed text, a text box's copy for old readers, tab stops, phonetic guides, former formatting.
_UNSHOWN = {"del", "moveFrom", "Fallback", "tabs", "rt", "rPrChange", "pPrChange"}


def body_part(archive: ZipFile) -> str | None:
    return next(filter(_BODY_PART.fullmatch, archive.NameToInfo), None)


def text_parts(archive: ZipFile) -> list[str]:
    parts = (body_part(archive), "word/footnotes.xml", "word/endnotes.xml")
    return [part for part in parts if part and part in archive.NameToInfo]


def word_text(archive: ZipFile, label: str, limits: Limits) -> str:
    cited: set[tuple[str, str]] = set()
    parts = (
        _shown(xml_events(archive, part, label, limits), cited) for part in text_parts(archive)
    )
    return "".join(line for events in parts for line in _paragraphs(events)).strip()


def _shown(events: Iterator[Event], cited: set[tuple[str, str]]) -> Iterator[Event]:
    """Leaves out what is inside an unshown element, or inside a note that nothing cites."""
    depth = 0  # inside such an element
    for tag, attributes, text in events:
        if depth:
            depth += -1 if attributes is None else 1
            continue
        if attributes is not None:
            if tag.endswith("noteReference"):
                cited.add((tag.removesuffix("Reference"), _attribute(attributes, "id")))
            is_note = tag in ("footnote", "endnote")
            depth = tag in _UNSHOWN or (
                is_note and (tag, _attribute(attributes, "id")) not in cited
            )
        yield tag, attributes, text


def _paragraphs(events: Iterator[Event]) -> Iterator[str]:
    """Yield the paragraphs. Those of a text box come before the one that holds the box."""
    open_ones: list[list[str]] = [[]]  # the pieces of each; the first is its end
    is_in_properties = is_hidden = False
    for tag, attributes, text in events:
        if tag == "p" and attributes is not None:
            open_ones.append(["\n"])
        elif tag == "p":
            end, *pieces = open_ones.pop()
            yield "".join(pieces) + end
        elif tag == "pPr":
            is_in_properties = attributes is not None
        elif is_in_properties:
            if tag in ("del", "moveFrom"):  # the paragraph's end was removed
                open_ones[-1][:1] = [""]
        elif attributes is None:
            is_hidden = is_hidden and tag != "r"
            if tag == "t" and not is_hidden:
                open_ones[-1].append(text)
        elif tag == "vanish":
            is_hidden = _attribute(attributes, "val") not in ("0", "false", "off")
        elif tag in _CHARACTERS:
            open_ones[-1].append(_CHARACTERS[tag])


def _attribute(attributes: dict[str, str], name: str) -> str:
    return next((value for key, value in attributes.items() if key.endswith(f":{name}")), "")
