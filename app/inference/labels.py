"""/labels: every word of a text, with its place and whether it is slab or spike."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from app.core.context import Context
from app.core.documents import Content, n_chars
from app.http.schemas import invalid
from app.inference.schemas import LabelsRequest, OffsetUnit
from app.inference.service import bounded
from app.models.analyzer import SLAB_THRESHOLD, STATUSES
from app.models.store import serve
from app.text.pipeline import Token

# For each known word of a document: its slab probability and its topic.
Verdicts = dict[int, tuple[float, int]]

_ENCODINGS = {"utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}


def label(context: Context, reference: str, request: LabelsRequest) -> dict[str, Any]:
    model = serve(context, reference)
    if request.topic is not None and request.topic >= len(model.labels):
        raise invalid("topic", f"there is no topic {request.topic}. {model.topic_range}")
    contents = bounded(model, request, context.settings)
    # The reply takes some hundred bytes of memory for each word.
    if sum(map(n_chars, contents)) > context.settings.max_document_chars:
        what = "The length of all the documents together"
        raise context.settings.exceeded("max_document_chars", what, field="documents")
    analysis = model.analyzer.analyze(contents)
    bags = analysis.counted.bags
    labels = model.analyzer.predictor.label(bags, analysis.posterior, request.topic)
    results = []
    for index, (document_id, content) in enumerate(zip(request.ids(), contents, strict=True)):
        entries = slice(bags.indptr[index], bags.indptr[index + 1])
        pairs = zip(*(column[entries].tolist() for column in labels), strict=True)
        verdicts = dict(zip(bags.words[entries].tolist(), pairs, strict=True))
        tokens = model.analyzer.pipeline.tokens(content)
        results.append(
            {
                "id": document_id,
                "status": STATUSES[analysis.statuses[index]],
                "topic": request.topic,
                **_label_tokens(tokens, verdicts, request.topic, content, request.offset_unit),
            }
        )
    return {"model_id": model.id, "results": results}


def _label_tokens(
    tokens: list[Token], verdicts: Verdicts, asked: int | None, content: Content, unit: OffsetUnit
) -> dict[str, Any]:
    offset = _offset_converter(content, unit)
    first_forms: dict[str, dict[int, str]] = {"slab": {}, "spike": {}}
    labelled = []
    for token in tokens:
        kind: str = token.kind
        probability = topic = None
        if kind == "known":
            # A phrase is slab if it or one of its words is.
            probability, best = max(map(verdicts.__getitem__, token.words), key=itemgetter(0))
            kind = "slab" if probability >= SLAB_THRESHOLD else "spike"
            topic = best if asked is None and kind == "slab" else asked
            first_forms[kind].setdefault(token.word, token.text)
        labelled.append(
            {
                "text": token.text,
                "start": offset(token.start),
                "end": offset(token.end),
                "label": kind,
                "topic": topic,
                "slab_probability": probability,
            }
        )
    words = {f"{kind}_words": list(forms.values()) for kind, forms in first_forms.items()}
    return {"tokens": labelled, **words}


def _offset_converter(content: Content, unit: OffsetUnit) -> Callable[[int], int]:
    """From code points to `unit`. It must be asked in rising order, and then reads text once."""
    text = content if isinstance(content, str) else " ".join(content)
    if unit == "codepoint" or text.isascii():
        return int
    encoding, width = _ENCODINGS[unit]
    position = converted = 0

    def convert(offset: int) -> int:
        nonlocal position, converted
        converted += len(text[position:offset].encode(encoding)) // width
        position = offset
        return converted

    return convert
