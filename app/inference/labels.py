"""/labels: every word of a text, with its place and whether it is slab or spike."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

from app.core.context import Context
from app.core.documents import Content, n_chars
from app.http.schemas import invalid
from app.inference.schemas import LabelsRequest, OffsetUnit
from app.inference.service import (
    bounded,
    json_closing,
    json_long_list,
    json_opening,
    json_results,
    steps,
)
from app.inference.tags import Offset, offset_converter
from app.models.analyzer import STATUSES
from app.models.evidence import SLAB_THRESHOLD
from app.models.store import ServedModel, serve
from app.text.pipeline import Token
from slda_engine.service import editing

# For each known word of a document: its slab probability and its topic.
Verdicts = dict[int, tuple[float, int]]


def label(context: Context, reference: str, request: LabelsRequest) -> bytes:
    model = serve(context, reference)
    contents = bounded(model, request, context.settings)
    # The reply takes about a hundred bytes for each word.
    if sum(map(n_chars, contents)) > context.settings.max_document_chars:
        what = "The length of all the documents together"
        raise context.settings.exceeded("max_document_chars", what, field="documents")
    return labelled(model, request.ids(), contents, request.topic, request.offset_unit)


def labelled(
    model: ServedModel,
    ids: list[str | None],
    contents: list[Content],
    topic: int | None,
    unit: OffsetUnit,
    n_threads: int = 1,
) -> bytes:
    """The reply of /labels, as JSON."""
    if topic is not None and topic >= len(model.codebook):
        raise invalid("topic", f"there is no topic {topic}. {model.topic_range}")

    pipeline, corrections = model.analyzer.pipeline, model.trained.parameters.corrections

    @cache
    def removed_from(topic: int) -> set[int]:
        return set(editing.banned(corrections, topic).tolist() if corrections else ())

    def tokens(content: Content, verdicts: Verdicts) -> Iterator[Token]:
        """A removed word would be slab through the rest of its phrase, so that comes apart."""
        for token in pipeline.iter_tokens(content):
            if corrections and token.beside:
                probability, best = _verdict(token, verdicts)
                gone = removed_from(best if topic is None else topic)
                is_parted = token.word in gone and not gone.isdisjoint(token.beside)
                if is_parted and probability >= SLAB_THRESHOLD:
                    yield from pipeline.word_by_word(token)
                    continue
            yield token

    def results(rows: slice) -> Iterator[Iterator[bytes]]:
        analysis = model.analyzer.analyze(contents[rows], n_threads)
        bags = analysis.counted.bags
        labels = model.analyzer.predictor.label(bags, analysis.posterior, topic)
        for index, (document_id, content) in enumerate(zip(ids[rows], contents[rows], strict=True)):
            entries = slice(bags.indptr[index], bags.indptr[index + 1])
            pairs = zip(*(column[entries].tolist() for column in labels), strict=True)
            verdicts = dict(zip(bags.words[entries].tolist(), pairs, strict=True))
            status = STATUSES[analysis.statuses[index]]
            yield _result(
                {"id": document_id, "status": status, "topic": topic},
                tokens(content, verdicts),
                verdicts,
                offset_converter(content, unit),
            )

    return json_results(model.id, chain.from_iterable(map(results, steps(model, len(contents)))))


def _result(
    fields: dict[str, Any], tokens: Iterator[Token], verdicts: Verdicts, offset: Offset
) -> Iterator[bytes]:
    asked = fields["topic"]
    first_forms: dict[str, dict[int, str]] = {"slab": {}, "spike": {}}

    def with_label(token: Token) -> dict[str, Any]:
        kind: str = token.kind
        probability = topic = None
        if kind == "known":
            probability, best = _verdict(token, verdicts)
            kind = "slab" if probability >= SLAB_THRESHOLD else "spike"
            topic = best if asked is None and kind == "slab" else asked
            first_forms[kind].setdefault(token.word, token.text)
        return {
            "text": token.text,
            "start": offset(token.start),
            "end": offset(token.end),
            "label": kind,
            "topic": topic,
            "slab_probability": probability,
        }

    yield json_opening(fields, "tokens")
    yield from json_long_list(map(with_label, tokens))
    yield json_closing({f"{kind}_words": [*forms.values()] for kind, forms in first_forms.items()})


def _verdict(token: Token, verdicts: Verdicts) -> tuple[float, int]:
    """A phrase is slab if it or one of its words is."""
    return max(map(verdicts.__getitem__, token.words), key=itemgetter(0))
