"""Keeps an edit from making rows off topic, which would cost other topics their tags.

Words that leave the topics make the texts that have them look less like the corpus.
"""

from dataclasses import replace

import numpy as np

from app.core.context import Context
from app.corpora.rows import read_serials
from app.models.analyzer import OFF_TOPIC, Analyzer
from app.models.scope import Scope
from app.tagging.assignments import Assignments
from app.tagging.vectors import stored_source

_MOST_LOST = 0.005  # of all rows
_MOST_READ = 500
_STEPS = 0.25 * 2 ** np.arange(8)  # by which the least score falls, until it is enough


def widened_scope(
    context: Context, corpus_id: str, before: Analyzer, after: Analyzer, table: Assignments
) -> Scope | None:
    """None if the scope can stay. `table` has the tags that `after` gives the corpus."""
    serials, scope = table.serials[table.statuses == OFF_TOPIC], after.scope
    if scope is None or len(serials) <= (n_allowed := _MOST_LOST * len(table.serials)):
        return None
    stride = 1 + len(serials) // _MOST_READ
    rows = read_serials(context.db, corpus_id, serials[::stride])
    contents = [row.content for row in rows.values()]
    vectors = stored_source(context, before, corpus_id, list(rows))
    tags = before.analyze(contents, 1, vectors).tags
    parameters = after.predictor.parameters
    assert parameters.corrections is not None
    lost = np.unique(tags.rows[~parameters.emptied[parameters.corrections.owners[tags.topics]]])
    if stride * len(lost) <= n_allowed:
        return None
    for step in _STEPS.tolist():
        wider = replace(scope, least=scope.least - step)
        statuses = replace(after, scope=wider).analyze(contents, 1, vectors).statuses
        if stride * np.count_nonzero(statuses[lost] == OFF_TOPIC) <= n_allowed:
            return wider
    return None
