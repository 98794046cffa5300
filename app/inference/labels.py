"""/labels: every word of a text, with its place and whether it is slab or spike."""

from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import chain, starmap
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from app.inference.tags import Offset, convert_offsets, offset_converter, tags_by_row
from app.models.analyzer import OFF_TOPIC, STATUSES, Analysis
from app.models.evidence import SLAB_THRESHOLD
from app.models.store import ServedModel, serve
from app.text.pipeline import Token
from slda_engine.service import Predictor, editing

Verdict = tuple[float, int]  # a word's slab probability, and its topic
Verdicts = dict[int, Verdict]  # by word
ByPassage = dict[int, Verdicts]  # by where each passage of a text starts

_SPIKE = 0.0, -1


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

    def judged(content: Content, passages: ByPassage) -> Iterator[tuple[Token, Verdict]]:
        """A removed word would be slab through the rest of its phrase, so that comes apart."""
        starts = list(passages)
        for token in pipeline.iter_tokens(content):
            verdicts = passages[starts[max(bisect(starts, token.start) - 1, 0)]]
            probability, best = verdict = _verdict(token, verdicts)
            if corrections and token.beside and probability >= SLAB_THRESHOLD:
                gone = removed_from(best if topic is None else topic)
                if token.word in gone and not gone.isdisjoint(token.beside):
                    yield from ((t, _verdict(t, verdicts)) for t in pipeline.word_by_word(token))
                    continue
            yield token, verdict

    def results(rows: slice) -> Iterator[Iterator[bytes]]:
        analysis = model.analyzer.analyze(contents[rows], n_threads)
        for document_id, content, status, tags, passages in zip(
            ids[rows],
            contents[rows],
            analysis.statuses,
            tags_by_row(model, analysis.tags, len(analysis.statuses)),
            _by_row(model.analyzer.predictor, analysis, topic),
            strict=True,
        ):
            convert_offsets(tags, content, unit)
            yield _result(
                {"id": document_id, "status": STATUSES[status], "topic": topic, "tags": tags},
                judged(content, passages),
                offset_converter(content, unit),
            )

    return json_results(model.id, chain.from_iterable(map(results, steps(model, len(contents)))))


def _by_row(predictor: Predictor, analysis: Analysis, topic: int | None) -> Iterator[ByPassage]:
    passages = analysis.reading.passages
    spans, topics = _to_label(analysis, topic, predictor.parameters.tags_several)
    bags, posterior = analysis.reading.of(spans)
    probabilities, best = predictor.label(bags, posterior, topics)
    for row in range(len(analysis.statuses)):
        first, end = passages.rows.searchsorted([row, row + 1])
        found: ByPassage = {start: {} for start in passages.starts[first:end].tolist()}
        for span in range(*spans.searchsorted([first, end])):
            own, entries = found[passages.starts[spans[span]]], slice(*bags.indptr[span : span + 2])
            verdicts = zip(probabilities[entries].tolist(), best[entries].tolist(), strict=True)
            for word, verdict in zip(bags.words[entries].tolist(), verdicts, strict=True):
                own[word] = max(verdict, own.get(word, verdict))
        yield found


def _to_label(
    analysis: Analysis, topic: int | None, tags_several: bool
) -> tuple[NDArray[np.intp], NDArray[np.int32] | None]:
    """The passages whose words may be slab, rising, and under which topic: None for the mix."""
    passages, tags = analysis.reading.passages, analysis.tags
    if topic is None and not tags_several:
        return np.flatnonzero(analysis.statuses != OFF_TOPIC), None
    rows, topics = tags.rows.repeat(tags.n_spans), tags.topics.repeat(tags.n_spans)
    spans = ((passages.rows << 32) + passages.starts).searchsorted((rows << 32) + tags.span_starts)
    if topic is not None:
        is_untagged = ~np.isin(passages.rows, rows[topics == topic])
        spans = np.union1d(spans[topics == topic], np.flatnonzero(is_untagged))
        return spans, np.full(len(spans), topic, np.int32)
    return np.sort(spans), topics[spans.argsort(kind="stable")]


def _result(
    fields: dict[str, Any], tokens: Iterator[tuple[Token, Verdict]], offset: Offset
) -> Iterator[bytes]:
    asked = fields["topic"]
    first_forms: dict[str, dict[int, str]] = {"slab": {}, "spike": {}}

    def with_label(token: Token, verdict: Verdict) -> dict[str, Any]:
        kind: str = token.kind
        probability = topic = None
        if kind == "known":
            probability, best = verdict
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
    yield from json_long_list(starmap(with_label, tokens))
    yield json_closing({f"{kind}_words": [*forms.values()] for kind, forms in first_forms.items()})


def _verdict(token: Token, verdicts: Verdicts) -> Verdict:
    """A phrase is slab if it or one of its words is."""
    return max((verdicts.get(w, _SPIKE) for w in token.words), key=itemgetter(0), default=_SPIKE)
