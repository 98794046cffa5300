"""The `slda_` columns that an export adds to a row, in each layout."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from app.analysis.texts import as_text
from app.core.documents import Document
from app.core.spans import spanned
from app.inference.tags import ListedTag, tags_by_row
from app.models.analyzer import STATUSES
from app.models.tags import SENTIMENTS, Sentiment
from app.tagging.membership import Level
from app.tagging.tagging import Tagging

Layout = Literal["rows", "wide", "long"]
Record = dict[str, Any]

DIGITS = 6  # probabilities are stored in single precision

_OF_A_TAG = tuple(
    f"slda_{name}"
    for name in [
        "topic",
        "name",
        "theme",
        "probability",
        "evidence",
        "fit",
        "status",
        "unsure",
        "sentiment",
    ]
)
_NOT_ASSIGNED = "not_assigned"
_NO_THEME = "(no theme)"
_ROWS_AT_ONCE = 256


class AddedColumns:
    """`topics` and `sentiment` are a filter's. The long layout lists only the tags that pass it.

    With the `level` of themes, the wide layout's columns and the long layout's lines are themes'.
    """

    def __init__(
        self,
        tagging: Tagging,
        layout: Layout = "rows",
        topics: Sequence[int] = (),
        sentiment: Sentiment | None = None,
        level: Level = "topic",
    ) -> None:
        self._tagging, self._layout = tagging, layout
        self._topics, self._sentiment = set(topics), sentiment
        self._listed = lru_cache(2)(self._list)
        series = tagging.series(level)
        self._places = dict(np.transpose(series.members.nonzero()).tolist())  # by topic
        titles = _titles(tagging, series.keys) if layout == "wide" else {}
        self._flags = {place: f"slda_tag: {title}" for place, title in titles.items()}
        self._tones = {k: f"slda_tone: {t}" for k, t in titles.items() if tagging.has_tones}
        own = ["slda_passage", "slda_confirmed"] if layout == "long" else ["slda_tags"]
        self.names = [*_OF_A_TAG, *own, *self._flags.values(), *self._tones.values()]
        self._blank: Record = dict.fromkeys(self.names) | {"slda_evidence": []}
        self._absent = dict.fromkeys(self._flags.values(), 0)

    def of(self, document: Document, row: int | None) -> Iterator[Record]:
        """At least one, so that every share's denominator is in the file."""
        table = self._tagging.assignments
        record, tags = self._blank | {"slda_status": _NOT_ASSIGNED}, list[ListedTag]()
        if row is not None:
            fit = float(table.fit[row])
            record["slda_status"] = STATUSES[table.statuses[row]]
            record["slda_fit"] = None if math.isnan(fit) else round(fit, DIGITS)
            record |= self._absent if table.sizes[row] else {}
            tags = self._listed(row // _ROWS_AT_ONCE)[row % _ROWS_AT_ONCE]
        if self._layout != "long":
            yield record | self._of_all(tags)
        elif not tags:
            yield record
        else:
            text = as_text(document.content)
            for same in self._by_place(filter(self._is_wanted, tags)).values():
                spans = {(span["start"], span["end"]) for tag in same for span in tag["spans"]}
                own = {
                    "slda_passage": spanned(text, sorted(spans)),
                    "slda_confirmed": any(tag["confirmed"] for tag in same),
                    "slda_unsure": any(tag["unsure"] for tag in same),
                    "slda_sentiment": _tones(same),
                }
                yield record | self._of_one(same[0]) | own

    def _by_place(self, tags: Iterable[ListedTag]) -> dict[int, list[ListedTag]]:
        """By their topic's, or their theme's, place in the series."""
        found: dict[int, list[ListedTag]] = {}
        for tag in tags:
            found.setdefault(self._places[tag["topic"]], []).append(tag)
        return found

    def _list(self, step: int) -> list[list[ListedTag]]:
        rows = np.arange(_ROWS_AT_ONCE) + step * _ROWS_AT_ONCE
        listed = tags_by_row(self._tagging.model, self._tagging.tags.of_rows(rows), len(rows))
        for tags in listed:
            for tag in tags:
                tag["probability"] = round(tag["probability"], DIGITS)
        return listed

    def _is_wanted(self, tag: ListedTag) -> bool:
        is_of_topic = not self._topics or tag["topic"] in self._topics
        return is_of_topic and self._sentiment in (None, tag["sentiment"])

    def _of_one(self, tag: ListedTag) -> Record:
        same = ("topic", "name", "probability", "evidence", "unsure", "sentiment")
        theme = self._tagging.model.codebook[tag["topic"]].theme
        return {f"slda_{name}": tag[name] for name in same} | {"slda_theme": theme}

    def _of_all(self, tags: list[ListedTag]) -> Record:
        record: Record = {"slda_tags": tags}
        if tags:
            record |= self._of_one(tags[0]) | {"slda_unsure": any(tag["unsure"] for tag in tags)}
        for place, same in self._by_place(tags).items() if self._flags else ():
            record[self._flags[place]] = 1
            if self._tones:
                record[self._tones[place]] = _tones(same)
        return record

    def in_cells(self, record: Record) -> Record:
        """Makes its lists text. A name's semicolon becomes a comma, so that a split is right."""
        record["slda_evidence"] = ", ".join(record["slda_evidence"])
        if self._layout != "long":
            names = (tag["name"].replace(";", ",") for tag in record["slda_tags"])
            record["slda_tags"] = "; ".join(names)
        return record


def _tones(tags: list[ListedTag]) -> str | None:
    """The tags of one theme may differ in tone."""
    own = {tag["sentiment"] for tag in tags}
    return "; ".join(tone for tone in SENTIMENTS if tone and tone in own) or None


def _titles(tagging: Tagging, keys: list[tuple[int | None, str | None]]) -> dict[int, str]:
    """Spreadsheets ignore case, so a name that recurs gets its number."""
    titles, taken = {}, set[str]()
    for place, (topic, theme) in enumerate(keys):
        title = (theme or _NO_THEME) if topic is None else tagging.model.codebook[topic].name
        while title.lower() in taken:
            title += f" [{place if topic is None else topic}]"
        titles[place] = title
        taken.add(title.lower())
    return titles
