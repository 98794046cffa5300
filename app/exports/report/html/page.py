from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from app.exports.report.content import Report
from app.exports.report.headlines import headlines
from app.exports.report.html import sections
from app.exports.report.html.elements import h
from app.exports.report.method import method, scope
from app.exports.report.wording import with_quotation_marks

# A second guard behind the escaping: the page can run nothing and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_SECTIONS = {
    "Topics": sections.topics,
    "Trends": sections.trends,
    "Differences": sections.differences,
    "Impact": sections.impacts,
    "New subjects": sections.novelties,
}


def page(report: Report) -> bytes:
    head = h(
        "head",
        h("meta", charset="utf-8"),
        h("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        h("meta", name="viewport", content="width=device-width, initial-scale=1"),
        h("title", report.title),
        h("style", Path(__file__).with_name("report.css").read_text("utf-8")),
    )
    found = (
        h("li", h("span.kind", kind), h("p", *with_quotation_marks(text)))
        for kind, text in headlines(report)
    )
    parts = {name: list(section(report)) for name, section in _SECTIONS.items()}
    body = h(
        "main",
        h("header", h("h1", report.title, dir="auto"), h("p.lead", scope(report))),
        _section("Findings", [h("ul.findings", *found)]),
        *(_section(name, elements) for name, elements in parts.items() if elements),
        _section("Method", [h("p.small", *text) for text in method(report)] + _notes(report)),
    )
    document = h("html", head, h("body", body), lang="en")
    return b"<!doctype html>\n" + tostring(document, "unicode", method="html").encode()


def _section(name: str, elements: list[Element]) -> Element:
    return h("section", h("h2", name), *elements, id=name.lower().replace(" ", "-"))


def _notes(report: Report) -> list[Element]:
    notes = [h("li", note) for note in report.notes]
    return [h("h3", "Notes on the data"), h("ul.small", *notes)] if notes else []
