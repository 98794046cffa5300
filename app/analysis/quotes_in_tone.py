"""Passages that say plainly what a topic's complaints, or its praise, are about."""

import math
import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.phrases import Phrase, common_phrases
from app.analysis.quotes import READ_CHARS, best_passages, quote
from app.analysis.texts import Place, as_text, read_passages
from app.core.documents import Content
from app.models.tags import SENTIMENTS, Sentiment, Tags
from app.tagging.membership import Series
from app.tagging.tagging import Tagging

_PASSAGES_READ = 2_000
_MIN_PER_TOPIC, _MAX_PER_TOPIC = 6, 120
_WHOLE_THOUGHT = 45  # bytes, under which a passage seldom says what happened
_WITH_A_CUE, _WITH_THE_OTHER_CUE = 1.4, 0.4
_OVERLAP_COST = 1.6  # high, since each quote should show another side of the complaint
_FRAGMENT = 0.5  # for a passage that starts inside a sentence
# For a phrase that recurs. "Stopped working" says what happened, and "doesn't work" does not.
_WITH_A_PHRASE, _WITH_A_DENIAL = 1.8, 1.3
_LEANS_ON_ANOTHER, _LEANING = (
    re.compile(r"\W*\d|(And|Also|But|However|Or|So)\b"),
    0.7,
)  # or is in a list
_PER_DEVIATION = 1.3  # of the row's score, in the direction of the tone


class Said(NamedTuple):
    quotes: list[str]
    phrases: list[str]  # only for complaints


def quotes_in_tone(
    tagging: Tagging,
    tags: Tags,
    series: Series,
    is_wanted: NDArray[np.bool_],
    sentiment: Sentiment | None,
    gladness: NDArray[np.float64],
) -> list[Said]:
    """For each of the series. `gladness` is each row's score, in deviations toward the good end."""
    way = {"positive": 1, "negative": -1}.get(sentiment or "", 0)
    worth = tags.probabilities * _PER_DEVIATION ** (way * gladness[tags.rows]).clip(-2, 2)
    size = min(max(_PASSAGES_READ // max(is_wanted.sum(), 1), _MIN_PER_TOPIC), _MAX_PER_TOPIC)
    table, spans = tagging.assignments, _spans_in_tone(tags, sentiment)
    columns = table.serials[tags.rows], tags.span_starts[spans], tags.span_ends[spans]
    places, digests, samples = np.column_stack(columns), table.digests[tags.rows], []
    for members, wanted in zip(series.members.T.toarray(), is_wanted, strict=True):
        own = np.flatnonzero(members[tags.topics] * wanted)
        own = own[np.unique(digests[own], return_index=True)[1][: 2 * size]]
        own = own[np.argsort(-worth[own], kind="stable")[:size]]
        samples.append({Place(*places[at].tolist()): float(worth[at]) for at in own})
    db, corpus_id = tagging.context.db, tagging.corpus.id
    contents = read_passages(db, corpus_id, chain(*samples), READ_CHARS, to_quote=True)
    tagging.check_still_there()
    samples = [{p: w for p, w in sample.items() if p in contents} for sample in samples]
    trained, topics = tagging.model.trained, [topic for topic, _ in series.keys]
    phrases: list[list[Phrase]] = [[] for _ in samples]
    if sentiment == "negative":
        texts = [{p.serial: t for p in own if isinstance(t := contents[p], str)} for own in samples]
        names = ["" if topic is None else tagging.model.codebook[topic].name for topic in topics]
        phrases = common_phrases(trained.pipeline, texts, names)
    said = []
    for sample, topic, usual in zip(samples, topics, phrases, strict=True):
        for place in sample:
            denials = [phrase.is_denial for phrase in usual if place.serial in phrase.serials]
            sample[place] *= (
                1 if not denials else _WITH_A_DENIAL if all(denials) else _WITH_A_PHRASE
            )
        said.append(
            Said(_best(tagging, sample, contents, topic, way), [each.text for each in usual])
        )
    return said


def _spans_in_tone(tags: Tags, sentiment: Sentiment | None) -> NDArray[np.int64]:
    """Each tag's first span of that tone. Where a person gave the tone, none may have it."""
    spans, owners = tags.first_spans.copy(), np.arange(len(tags.rows)).repeat(tags.n_spans)
    fitting = np.flatnonzero(tags.span_sentiments == SENTIMENTS.index(sentiment))
    found, firsts = np.unique(owners[fitting], return_index=True)
    spans[found] = fitting[firsts]
    return spans


def _best(
    tagging: Tagging,
    sample: dict[Place, float],
    contents: dict[Place, Content],
    topic: int | None,
    way: int,
) -> list[str]:
    """A passage is typical if it has the words that the others share."""
    if not sample:
        return []
    trained, texts = tagging.model.trained, {place.serial: contents[place] for place in sample}
    uses = Counter(trained.pipeline.count(list(texts.values())).bags.words.tolist())
    rarity = np.log(trained.word_counts.sum() / np.maximum(trained.word_counts[list(uses)], 1))
    weights = {w: math.sqrt(n - 0.9) * r for (w, n), r in zip(uses.items(), rarity, strict=True)}
    plain = list(map(as_text, texts.values()))
    lengths = np.array([len(text.encode(errors="replace")) for text in plain])
    worth = np.array(list(sample.values())) * np.minimum(lengths / _WHOLE_THOUGHT, 1) ** 2
    is_cut = {p.serial: p.start > 0 and t[:1].islower() for p, t in zip(sample, plain, strict=True)}
    worth *= _FRAGMENT ** np.array(list(is_cut.values()))
    worth *= _LEANING ** np.array([bool(_LEANS_ON_ANOTHER.match(text)) for text in plain])
    if way and trained.facts.tone:
        clues = trained.facts.tone.cues.clues(plain)
        same, other = (clues.praise, clues.blame)[::way]
        worth *= _WITH_A_CUE ** same.clip(max=1) * _WITH_THE_OTHER_CUE ** other.clip(max=1)
    name = "" if topic is None else trained.facts.topics[topic].default_name
    by_serial = dict(zip(texts, worth.tolist(), strict=True))
    found = best_passages(trained.pipeline, weights, name, by_serial, texts, _OVERLAP_COST)
    return [
        "…" * (is_cut[serial] and not span[0]) + quote(as_text(texts[serial]), span)
        for serial, span in found
    ]
