"""Any number of documents, in requests that the service takes, and their replies as one."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from slda_client._errors import ApiError
from slda_client._options import Document
from slda_client._transport import Transport
from slda_client.replies import Evaluation, Inference, Labels, Problem

Reply = TypeVar("Reply", Inference, Labels, Evaluation)
Results = TypeVar("Results", Inference, Labels)

_TOO_LARGE = 413
_PLACE = re.compile(r"(?<=documents\[)\d+(?=\])")


@dataclass
class _Size:
    """Of a request, at most. It halves whenever the service or its gateway refuses one."""

    n_documents: int
    n_bytes: int


def read_all(
    transport: Transport,
    reply: type[Results],
    model: str,
    verb: str,
    documents: Iterable[Document],
    options: Mapping[str, Any],
) -> Results:
    size = _Size(2_000, 2**22)  # some seconds' work with an encoder, so well within a timeout
    first, *others = _replies(transport, reply, model, verb, documents, options, size)
    results = [result for part in (first, *others) for result in part.results]
    return first.model_copy(update={"results": results})


def evaluate_all(transport: Transport, model: str, documents: Iterable[Document]) -> Evaluation:
    size = _Size(10_000, 2**25)  # as large as can be, since warnings judge a request as a whole
    parts = list(_replies(transport, Evaluation, model, "evaluate", documents, {}, size))
    if len(parts) == 1:
        return parts[0]
    totals: dict[str, Any] = {
        name: sum(getattr(part, name) for part in parts)
        for name in ("n_documents", "n_tokens", "n_known", "n_scored_tokens")
    }
    loss = sum(part.n_scored_tokens * math.log(part.perplexity or 1) for part in parts)
    n_scored, n_tokens = totals["n_scored_tokens"], totals["n_tokens"]
    totals["perplexity"] = math.exp(loss / n_scored) if n_scored else None
    totals["coverage"] = totals["n_known"] / n_tokens if n_tokens else None
    outdated = {f"no_{name}" for name in ("perplexity", "coverage") if totals[name] is not None}
    kept = {w.message: w for part in parts for w in part.warning_details if w.code not in outdated}
    totals["warnings"], totals["warning_details"] = [*kept], [*kept.values()]
    return parts[0].model_copy(update=totals)


def _replies(
    transport: Transport,
    reply: type[Reply],
    model: str,
    verb: str,
    documents: Iterable[Document],
    options: Mapping[str, Any],
    size: _Size,
) -> Iterator[Reply]:
    """At least one, so that the model is named or found missing."""
    rest = iter([documents] if isinstance(documents, str | Mapping) else documents)
    waiting: deque[tuple[Document | None, int]] = deque()
    n_done = 0
    while (batch := _take(waiting, rest, size)) or not n_done:
        body = {"documents": [document for document, _ in batch], **options}
        try:
            answer = transport.compute(reply, "models", model, verb, json=body)
        except ApiError as error:
            is_of_one = len(batch) < 2 or _PLACE.search(error.problem.field or "")
            if error.status != _TOO_LARGE or is_of_one:
                raise _renumbered(error, n_done) from None
            if error.problem.limit in ("max_batch_documents", "max_batch_probabilities"):
                size.n_documents = len(batch) // 2
            else:
                size.n_bytes = sum(n_bytes for _, n_bytes in batch) // 2
            waiting.extendleft(reversed(batch))
            continue
        yield answer
        if not batch:
            return
        model = answer.model_id  # an alias that moves meanwhile must not mix two models
        n_done += len(batch)


def _take(
    waiting: deque[tuple[Document | None, int]], rest: Iterator[Document], size: _Size
) -> list[tuple[Document | None, int]]:
    """The next request's documents with their sizes. One that is too large goes alone."""
    batch: list[tuple[Document | None, int]] = []
    n_bytes = 0
    while len(batch) < size.n_documents:
        sized = waiting.popleft() if waiting else next(map(_with_size, rest), None)
        if sized is None:
            break
        n_bytes += sized[1]
        if batch and n_bytes > size.n_bytes:
            waiting.appendleft(sized)
            break
        batch.append(sized)
    return batch


def _with_size(document: Document) -> tuple[Document | None, int]:
    """JSON has no form for pandas' missing values. As null, the service says where one is."""
    written = str(document)
    is_missing = written in ("nan", "<NA>") and not isinstance(document, str)
    return None if is_missing else document, len(written.encode(errors="replace")) + len('"",')


def _renumbered(error: ApiError, n_before: int) -> ApiError:
    """With places in the caller's documents, not in one request's."""

    def moved(text: str) -> str:
        return _PLACE.sub(lambda index: str(int(index[0]) + n_before), text)

    problem = error.problem.model_dump()
    for part in problem, *(problem["faults"] or ()):
        part["field"] = part["field"] and moved(part["field"])
    return ApiError(Problem.model_validate(problem | {"detail": moved(problem["detail"])}))
