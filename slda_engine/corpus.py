"""The documents that training reads, and what to warn of when they are too few."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from slda_engine.arguments import RowFacts
from slda_engine.bags import Bags
from slda_engine.parameters import Floats, Parameters

# One word 200,000 times would otherwise take over a topic. So in a document it counts for at most
# the median document's length, within these bounds.
_MOST_OF_A_WORD = (20, 1000)
# The most that a document weighs, in median documents: the larger of these two.
_MAX_DOCUMENTS_WORTH = 5  # leaves the usual spread of lengths alone
_MAX_SHARE_WORTH = 0.05  # of the corpus, so that a large one keeps its long documents whole
_DOCUMENTS_PER_TOPIC = 3  # with fewer, a topic describes a document, not a theme
_TOPICS_NAMED = 10  # keeps the warning to a line


class RowIndex(NamedTuple):
    """How an input's rows and the documents made from them correspond."""

    rows: NDArray[np.intp]  # for each document, the first row that holds it; ascending
    documents: NDArray[np.intp]  # for each row, the document that it became, or -1 if none

    def select(self, wanted: NDArray[np.bool_]) -> "RowIndex":
        """Only the documents marked in `wanted`, numbered afresh."""
        numbers = np.append(np.where(wanted, np.cumsum(wanted) - 1, -1), -1)  # -1 stays -1
        return RowIndex(self.rows[wanted], numbers[self.documents])


def merge_equal_rows(keys: NDArray[Any]) -> RowIndex:
    """One document for each distinct key. The first row stands for all, and the order is kept."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.sort(firsts)
    return RowIndex(rows, np.searchsorted(rows, firsts)[groups])


def training_documents(
    bags: Bags, n_words: int, facts: RowFacts | None = None
) -> tuple[Bags, RowIndex]:
    """Each distinct document that has a word, once, with its counts capped, and its rows."""
    if not len(bags.words):
        raise ValueError(
            f"The counts hold no words: their {bags.n_documents} x {n_words} cells are all zero."
        )
    lengths = bags.lengths()
    most = np.clip(np.median(lengths[lengths > 0]), *_MOST_OF_A_WORD)
    capped = bags._replace(counts=np.minimum(bags.counts, np.float32(most)))
    parts = [capped.to_matrix(n_words)]
    if facts is not None:
        # Wording, if given, decides: vectors also differ by an order's number in a form letter.
        parts += [facts.labels[:, None], facts.wording if facts.wording.nnz else facts.vectors]
    # Two random projections, as one complex number, tell rows apart.
    random = np.random.default_rng(0)
    projections = sum(_project(part, random.normal(size=(part.shape[1], 2))) for part in parts)
    index = merge_equal_rows(projections @ np.array([1, 1j]))
    index = index.select(np.diff(bags.indptr)[index.rows] > 0)
    distinct = capped if len(index.rows) == bags.n_documents else capped.take(index.rows)
    return _limit_lengths(distinct), index


def _project(rows: Any, directions: Floats) -> Any:
    """Not by BLAS, whose rounding may differ between equal rows."""
    return rows @ directions if issparse(rows) else np.einsum("ij,jk->ik", rows, directions)


def _limit_lengths(bags: Bags) -> Bags:
    """Scale down any document that is long enough to claim a topic of a small corpus by itself."""
    lengths = np.add.reduceat(bags.counts, bags.indptr[:-1])
    limit = np.median(lengths) * max(_MAX_DOCUMENTS_WORTH, _MAX_SHARE_WORTH * bags.n_documents)
    if lengths.max() <= limit:
        return bags
    scales = np.repeat(limit / np.maximum(lengths, limit), np.diff(bags.indptr))
    return bags._replace(counts=bags.counts * scales)


def notice(code: str, template: str, **values: Any) -> dict[str, Any]:
    """A warning, with a code and the values that its sentence quotes."""
    return {"code": code, "message": template.format(**values), **values}


def warnings_about(
    parameters: Parameters, n_documents: int, base: Parameters | None = None, n_letters: int = 0
) -> list[dict[str, Any]]:
    """`n_documents` leaves out the form letters, which have a topic each."""
    warnings = []
    n_topics = parameters.n_topics
    if n_topics - n_letters > max(n_documents / _DOCUMENTS_PER_TOPIC, 1):
        supported = n_documents // _DOCUMENTS_PER_TOPIC + n_letters
        warnings.append(
            notice(
                "too_many_topics",
                "{n_topics} topics are too many for {n_documents} distinct {unit}: "
                "some will repeat others or describe one document. {remedy}.",
                n_topics=n_topics,
                n_documents=n_documents,
                unit="document" + "s" * (n_documents > 1),
                remedy="Add documents" + f", or use at most {supported}" * (supported > 1),
            )
        )
    empty = np.flatnonzero(np.diff(parameters.beta.indptr) == 0).tolist()
    if base is not None:  # a topic that an edit emptied is meant to be so
        empty = sorted({*empty} - {*np.flatnonzero(base.emptied).tolist()})
    if empty:
        named = ", ".join(map(str, empty[:_TOPICS_NAMED])) + ", ..." * (len(empty) > _TOPICS_NAMED)
        warnings.append(
            notice(
                "empty_topics",
                "No words were found for {n_empty} of the {n_topics} topics: {named}.",
                n_empty=len(empty),
                n_topics=n_topics,
                named=named,
            )
        )
    return warnings
