"""What a model must lose when the erased rows can no longer be read.

That is so for a training that overlapped an erasure, for a file from before one, and for an erasure
by an earlier release. The model then keeps, of what it had from rows, only what rows still hold.
"""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from app.core.storage.database import Database
from app.models.forgetting.contents import Contents
from app.models.forgetting.removal import Forgetting, traces_of_words
from app.models.forgetting.sources import living
from app.models.forgetting.survivors import Survivors
from app.models.forgetting.traces import Trace, TraceReader
from app.models.trained import Trained
from app.text.stored import STOP, UNKNOWN

_CAPITALISES_NOUNS = ("de", "lb")


def judge_unseen(
    db: Database,
    contents: Contents,
    corpus_ids: Collection[str],
    *,
    clean: Iterable[Contents] = (),
    doubtful: Iterable[Contents] = (),
    is_all_known: bool = False,
    own_corpus_id: str | None = None,
) -> Forgetting:
    """What the `clean` models hold may stay, and all that the `doubtful` ones hold is in doubt.

    `is_all_known` says that the clean ones have every word that a deleted corpus taught this one.
    """
    reader = TraceReader(contents.trained.pipeline)
    with db.read() as session:
        here = living(session, corpus_ids)
    words = np.ones(len(contents.trained.word_counts), np.bool_)
    if not (is_all_known := is_all_known or len(here) == len(corpus_ids)):
        words = _likely_erased(contents.trained, own_corpus_id in here)
    suspects = _from_rows(contents, reader, words, is_all_known)
    for other in doubtful:
        suspects |= other.traces(reader) & contents.traces(reader)
    for other in clean:
        suspects -= other.traces(reader)
    return Forgetting(reader, Survivors(db, reader, here, with_replaced=True).missing(suspects))


def _likely_erased(trained: Trained, has_own_rows: bool) -> NDArray[np.bool_]:
    """No row can vouch for the words of a deleted corpus, and the model is useless without them.

    So the words in doubt are those written as names, and those that its own corpus had.
    """
    is_name = np.array([word != word.lower() for word in trained.pipeline.words])
    is_name &= trained.pipeline.settings.language not in _CAPITALISES_NOUNS
    return np.asarray(is_name | ((trained.word_counts > 0) & has_own_rows))


def _from_rows(
    contents: Contents, reader: TraceReader, words: NDArray[np.bool_], is_all: bool
) -> set[Trace]:
    trained, stored = contents.trained, contents.trained.pipeline.stored
    chosen = set(np.flatnonzero(words).tolist())
    traces = traces_of_words(stored, chosen | ({STOP, UNKNOWN} if is_all else set()))
    spelled_out = chosen & {*stored.retired_words(), *(each.word for each in stored.negations)}
    names, texts = contents.automatic_names(), [stored.words[word] for word in spelled_out]
    if is_all:
        settings, summary = trained.facts.settings, trained.facts.summary
        texts += [*names, *settings.label_topics, *summary.boilerplate]
    traces.update(trace for trace in reader.of_texts(texts) if isinstance(trace, str))
    traces |= reader.name_pairs(names)
    digests = {*trained.edits.digests.tolist(), *contents.decided}
    return {*stored.boilerplate, *digests, *traces} - _typed(trained, reader)


def _from_examples(trained: Trained) -> NDArray[np.bool_]:
    """V: the words of no other topics than those that typed examples and words alone taught."""
    history, parameters = trained.edits.history, trained.parameters
    taught = [step.topic for step in history if step.op == "add_topic" and not step.n_documents]
    beta = (parameters.corrections or parameters).beta
    is_taught = np.isin(np.arange(beta.shape[0]), np.array(taught, np.intp))
    return np.asarray((is_taught @ beta > 0) & (~is_taught @ beta == 0))


def _typed(trained: Trained, reader: TraceReader) -> set[Trace]:
    """What is in the model because people typed it, and may have been in no row."""
    lists, seeds = trained.pipeline.settings.word_lists, trained.facts.settings.seed_words
    entries = [*lists.extra_stop_words, *lists.entries]
    entries += [text for seed in seeds for text in (seed.name, *seed.words)]
    entries += [word for step in trained.edits.history for word in step.words or ()]
    counted = [trained.pipeline.words[word] for word in np.flatnonzero(trained.word_counts)]
    taught = traces_of_words(trained.pipeline.stored, {*np.flatnonzero(_from_examples(trained))})
    listed = reader.of_texts(entries) - reader.of_texts(counted)
    return listed | reader.of_texts(lists.synonyms) | taught
