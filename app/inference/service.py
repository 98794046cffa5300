"""/infer and /evaluate, and how /labels too writes its reply.

Replies are plain dicts, since models would double their cost. A large one is written a batch at a
time, since as Python objects it takes ten times its bytes.
"""

import asyncio
import math
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np
import orjson
from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from app.core.caller import stop_if_abandoned
from app.core.context import Context
from app.core.documents import Content
from app.core.limits import Limits
from app.core.notices import notice
from app.http.schemas import DocumentsBody
from app.inference.schemas import EvaluateReply, EvaluateRequest, InferRequest, OffsetUnit
from app.inference.tags import convert_offsets, of_first_tag, tags_by_row
from app.models.analyzer import READ, STATUSES
from app.models.fit import LOW_FIT
from app.models.store import ServedModel, serve, serve_recent
from app.text.mismatch import language_warnings
from slda_engine.service import metrics

_BATCH_ITEMS = 2_000

# Work within these bounds takes a few milliseconds at most.
_LOOP_CHARS = 16_000
_LOOP_PROBABILITIES = 2_000
# A longer text would keep the requests that share its batch waiting.
_SHARED_CHARS = 1_000
# Documents times topics that are worked on at once. Each takes up to 300 bytes meanwhile.
_STEP_PROBABILITIES = 50_000


async def infer(context: Context, reference: str, request: InferRequest) -> Response:
    await asyncio.sleep(0)  # lets waiting requests be counted, so that overload is still shed
    model = await serve_recent(context, reference)
    contents = bounded(model, request, context.settings)
    if model.analyzer.get_encoder and len(contents) == 1 and _n_chars(contents) <= _SHARED_CHARS:
        return await _infer_with_others(context, model, request, contents[0])

    def answer() -> Response:
        reply = inferred(model, request.ids(), contents, request.top_n, request.offset_unit)
        return Response(reply, media_type="application/json")

    return answer() if _suits_loop(context, model, contents) else await run_in_threadpool(answer)


async def _infer_with_others(
    context: Context, model: ServedModel, request: InferRequest, content: Content
) -> Response:
    """For one text, NumPy's calls take as long as the encoder, and for two they take no longer."""

    def work(documents: list[tuple[str | None, Content]]) -> list[dict[str, Any]]:
        ids, contents = map(list, zip(*documents, strict=True))
        return _results(model, ids, contents, request.top_n, request.offset_unit, 1)

    # A change to a model or to its names makes new objects.
    key = id(model.analyzer), id(model.codebook), request.top_n, request.offset_unit
    result = await context.gathering.run(key, work, (request.ids()[0], content))
    reply = orjson.dumps({"model_id": model.id, "results": [result]})
    return Response(reply, media_type="application/json")


def json_list(parts: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """Each part is the pieces of one item, or of several with commas between them."""
    yield b"["
    for number, pieces in enumerate(parts):
        stop_if_abandoned()
        if number:
            yield b","
        yield from pieces
    yield b"]"


def json_items(batch: list[Any]) -> tuple[bytes]:
    """A part for `json_list`, of a batch that is not empty."""
    return (orjson.dumps(batch)[1:-1],)


def json_long_list(items: Iterator[Any]) -> Iterator[bytes]:
    return json_list(map(json_items, iter(lambda: list(islice(items, _BATCH_ITEMS)), [])))


def json_opening(fields: Mapping[str, Any], next_field: str) -> bytes:
    """The start of an object, up to the value of `next_field`."""
    return orjson.dumps({**fields, next_field: 0})[:-2]


def json_closing(fields: Mapping[str, Any]) -> bytes:
    return b"," + orjson.dumps(fields)[1:]


def json_results(model_id: str, parts: Iterable[Iterable[bytes]]) -> bytes:
    reply = BytesIO()  # `bytes.join` would hold every piece beside the whole
    reply.write(json_opening({"model_id": model_id}, "results"))
    reply.writelines(json_list(parts))
    reply.write(b"}")
    return reply.getvalue()


def _suits_loop(context: Context, model: ServedModel, contents: list[Content]) -> bool:
    """Whether the work is small enough to do on the event loop, which saves a hop to a thread."""
    return (
        context.settings.backend == "numba"
        and context.has_kernels
        and model.analyzer.get_encoder is None
        and len(contents) * len(model.codebook) <= _LOOP_PROBABILITIES
        and _n_chars(contents) <= _LOOP_CHARS
    )


def _n_chars(contents: list[Content]) -> int:
    return sum(len(c if isinstance(c, str) else " ".join(c)) for c in contents)


def inferred(
    model: ServedModel,
    ids: list[str | None],
    contents: list[Content],
    top_n: int,
    unit: OffsetUnit,
    n_threads: int = 1,
) -> bytes:
    """The reply of /infer, as JSON."""
    if len(contents) * len(model.codebook) <= _STEP_PROBABILITIES:  # pieces would slow a short one
        results = _results(model, ids, contents, top_n, unit, n_threads)
        return orjson.dumps({"model_id": model.id, "results": results})
    parts = (
        json_items(_results(model, ids[rows], contents[rows], top_n, unit, n_threads))
        for rows in steps(model, len(contents))
    )
    return json_results(model.id, parts)


def steps(model: ServedModel, n_documents: int) -> Iterator[slice]:
    size = max(1, _STEP_PROBABILITIES // len(model.codebook))
    return (slice(start, start + size) for start in range(0, n_documents, size))


def _results(
    model: ServedModel,
    ids: list[str | None],
    contents: list[Content],
    top_n: int,
    unit: OffsetUnit,
    n_threads: int,
) -> list[dict[str, Any]]:
    counted, posterior, statuses, fit, found, *_ = model.analyzer.analyze(contents, n_threads)
    tags = tags_by_row(model, found, len(contents))
    if unit != "codepoint":
        for own, content in zip(tags, contents, strict=True):
            convert_offsets(own, content, unit)
    theta, labels = posterior.theta, model.codebook
    emptied = model.trained.parameters.emptied
    n_in_use = len(labels) - int(emptied.sum())
    shown = min(top_n or n_in_use, n_in_use)
    order = np.argsort(emptied - theta, axis=1, kind="stable")[:, :shown]
    rows = zip(
        ids,
        tags,
        statuses.tolist(),
        counted.n_tokens.tolist(),
        counted.n_known.tolist(),
        posterior.slab_share.tolist(),
        fit.tolist(),
        order.tolist(),
        theta[np.arange(len(theta))[:, None], order].tolist(),
        strict=True,
    )
    results = []
    for name, own, status, n_tokens, n_known, slab_share, score, topics, probabilities in rows:
        if status not in READ:
            slab_share, score, topics, probabilities = None, math.nan, [], []
        results.append(
            {
                "id": name,
                "status": STATUSES[status],
                "n_tokens": n_tokens,
                "n_known": n_known,
                "slab_share": slab_share,
                "fit": None if math.isnan(score) else {"score": score, "low": score < LOW_FIT},
                "tags": own,
                **of_first_tag(own),
                "topics": [
                    {"topic": topic, "name": labels[topic].name, "probability": probability}
                    for topic, probability in zip(topics, probabilities, strict=True)
                ],
                "remaining_probability": (
                    0.0 if len(topics) == n_in_use else max(0.0, 1.0 - sum(probabilities))
                ),
            }
        )
    return results


def bounded(model: ServedModel, request: DocumentsBody, limits: Limits) -> list[Content]:
    """The request's contents, unless their topic mixes would make too large a reply."""
    contents = request.contents(limits)
    if len(contents) * len(model.codebook) > limits.max_batch_probabilities:
        what = f"{len(contents):,} documents times {len(model.codebook):,} topics"
        raise limits.exceeded("max_batch_probabilities", what, field="documents")
    return contents


_NO_PERPLEXITY = notice(
    "no_perplexity", "Perplexity is not measured: no document has two words that the model knows."
)
_NO_COVERAGE = notice(
    "no_coverage", "Coverage is not measured: the documents have no words apart from stop words."
)


def evaluate(context: Context, reference: str, request: EvaluateRequest) -> EvaluateReply:
    model = serve(context, reference)
    contents = request.contents(context.settings)
    counted = model.analyzer.pipeline.count(contents)
    perplexity = metrics.perplexity(model.analyzer.predictor, counted.bags)
    n_tokens, n_known = int(counted.n_tokens.sum()), int(counted.n_known.sum())
    warnings = language_warnings(model.analyzer.pipeline, contents)
    if perplexity.value is None:
        warnings.append(_NO_PERPLEXITY)
    if not n_tokens:
        warnings.append(_NO_COVERAGE)
    return EvaluateReply(
        model_id=model.id,
        perplexity=perplexity.value,
        coverage=n_known / n_tokens if n_tokens else None,
        n_documents=len(request.documents),
        n_tokens=n_tokens,
        n_known=n_known,
        n_scored_tokens=perplexity.n_scored_tokens,
        warnings=warnings,
    )
