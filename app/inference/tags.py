"""Tags as replies list them, with offsets in the caller's unit."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from app.core.documents import Content
from app.inference.schemas import OffsetUnit
from app.models.store import ServedModel
from app.models.tags import SENTIMENTS, Tags

Offset = Callable[[int], int]
ListedTag = dict[str, Any]  # the fields of `Tag`

_ENCODINGS = {"utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}


def tags_by_row(model: ServedModel, tags: Tags, n_rows: int) -> list[list[ListedTag]]:
    """Their offsets are in code points."""
    listed: list[list[ListedTag]] = [[] for _ in range(n_rows)]
    tones = tags.span_sentiments.tolist()
    spans = zip(tags.span_starts.tolist(), tags.span_ends.tolist(), tones, strict=True)
    for row, topic, probability, unsure, by_person, tone, words, n_spans in zip(
        tags.rows.tolist(),
        tags.topics.tolist(),
        tags.probabilities.tolist(),
        tags.unsure.tolist(),
        tags.by_person.tolist(),
        tags.sentiments.tolist(),
        tags.evidence.tolist(),
        tags.n_spans.tolist(),
        strict=True,
    ):
        listed[row].append(
            {
                "topic": topic,
                "name": model.codebook[topic].name,
                "probability": probability,
                "unsure": unsure,
                "confirmed": by_person,
                "sentiment": SENTIMENTS[tone],
                "spans": [
                    {"start": start, "end": end, "sentiment": SENTIMENTS[own]}
                    for start, end, own in islice(spans, n_spans)
                ],
                "evidence": model.trained.words_at(words),
            }
        )
    return listed


def of_first_tag(tags: list[ListedTag]) -> dict[str, Any]:
    """What a row says of its tags as a whole."""
    if not tags:
        return {"top_topic": None, "unsure": None}
    return {"top_topic": tags[0]["topic"], "unsure": any(tag["unsure"] for tag in tags)}


def convert_offsets(tags: list[ListedTag], content: Content, unit: OffsetUnit) -> None:
    """Changes one row's spans from code points to `unit`."""
    if (offset := offset_converter(content, unit)) is int:
        return
    places = [(span, side) for tag in tags for span in tag["spans"] for side in ("start", "end")]
    for span, side in sorted(places, key=lambda place: place[0][place[1]]):
        span[side] = offset(span[side])


def offset_converter(content: Content, unit: OffsetUnit) -> Offset:
    """Return a function from code points to `unit`, which must be called in rising order."""
    text = content if isinstance(content, str) else " ".join(content)
    if unit == "codepoint" or text.isascii():
        return int
    encoding, width = _ENCODINGS[unit]
    position = converted = 0

    def convert(offset: int) -> int:
        nonlocal position, converted
        converted += len(text[position:offset].encode(encoding, "surrogatepass")) // width
        position = offset
        return converted

    return convert
