"""Elements whose strings are always text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from app.exports.report.wording import UserText, printable

Child = Element | str | None


def h(name: str, /, *children: Child, **attributes: object) -> Element:
    """`name` is a tag with any classes, as in `td.number`. `aria_label` is `aria-label`."""
    tag, *classes = name.split(".")
    element = Element(tag, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(
            key.replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value)
        )
    for child in children:
        if isinstance(child, UserText):
            child = h("bdi", str(child))
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def table(name: str, head: Sequence[Element], rows: Iterable[Sequence[Element]]) -> Element:
    body = h("tbody", *(h("tr", *cells) for cells in rows))
    return h(f"table.{name}", h("thead", h("tr", *head)), body)
