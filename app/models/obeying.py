"""Puts people's decisions about some texts in the place of the model's answers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content, digest
from app.models.edits import ALL_OTHERS, HAS, LACKS, Edits
from app.models.tags import NO_TONE, Tags
from slda_engine.service import Mentions


class Decided:
    """What people decided about R texts."""

    def __init__(self, edits: Edits, contents: Sequence[Content], n_topics: int) -> None:
        digests = np.fromiter(map(digest, contents), np.uint64)
        self._rows, self._found = edits.about(digests)
        verdicts = edits.verdicts(digests, n_topics)
        self.has, self._lacks = verdicts == HAS, verdicts == LACKS  # R x K
        # The rows for which a person chose every tag, and at least one.
        is_whole = self._found.scopes == ALL_OTHERS
        self.settled = np.intersect1d(self._rows[is_whole], self._rows[self._found.is_present])

    def mentions(self, found: Mentions, passage_rows: NDArray[np.intp]) -> Mentions:
        """A tag that no passage earned gets the one that scores highest for it."""
        is_tag = found.is_tag & ~self._lacks | self.has
        earns = found.earns & is_tag[passage_rows]
        bounds = passage_rows.searchsorted(np.arange(len(is_tag) + 1))
        for row, topic in np.argwhere(self.has & ~found.is_tag).tolist():
            start, end = bounds[row : row + 2]
            earns[start + found.scores[start:end, topic].argmax(), topic] = True
        probabilities = np.where(self.has, 1.0, found.probabilities * ~self._lacks)
        return found._replace(probabilities=probabilities, is_tag=is_tag, earns=earns)

    def set_tones(self, tags: Tags) -> None:
        """Call it last: a person's tone is that of the tag and of all its spans."""
        table = np.full(self.has.shape, NO_TONE, np.uint8)
        table[self._rows, self._found.topics] = self._found.tones
        tones = table[tags.rows, tags.topics]
        of_spans = np.repeat(tones, tags.n_spans)
        np.copyto(tags.sentiments, tones, where=tones != NO_TONE)
        np.copyto(tags.span_sentiments, of_spans, where=of_spans != NO_TONE)
