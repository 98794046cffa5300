"""Other ways to give a row several tags, on the vectors of BERTopic's own encoder."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.bertopic_peers import DEFAULT, TUNED, Peers, peer_key
from benchmarks.cache import Arrays, cached, digest, source_digest
from benchmarks.coded_runs import CODED, FREE, NAMES, has_names
from benchmarks.coded_sets import N_CODED_ROWS, N_FREE_TOPICS, CodedSet, Table, agreement
from benchmarks.labelled import Labelled

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_INVERSE_PENALTIES = (0.1, 1, 10, 100)


def sentences_of(coded: CodedSet) -> tuple[Labelled, NDArray[np.intp]]:
    """All sentences, and the row of each."""
    split = [[s for s in _SENTENCE_END.split(text) if s.strip()] for text in coded.texts]
    rows = np.repeat(np.arange(len(split)), list(map(len, split)))
    return _corpus(coded, [sentence for some in split for sentence in some]), rows


def peer_tags(peers: Peers, coded: CodedSet) -> Iterator[tuple[str, str, Table]]:
    """Each peer's setting, name and tags."""
    sentences, rows = sentences_of(coded)

    def of_rows(topics: Any, n_topics: int) -> Table:
        found = np.zeros((len(coded.rows), n_topics), np.bool_)
        found[rows[topics >= 0], topics[topics >= 0]] = True
        return found

    for system in (TUNED, DEFAULT):
        topics = peers.tags(sentences, system, 0)["topics"]
        yield FREE, f"{system} on sentences", of_rows(topics, max(topics.max() + 1, 1))
    if has_names(coded):
        names = _vectors(peers, _corpus(coded, coded.plain_names))
        nearest = (_vectors(peers, sentences) @ names.T).argmax(axis=1)
        yield NAMES, "the nearest name to each sentence", of_rows(nearest, len(names))
    vectors = _vectors(peers, _corpus(coded, coded.texts))
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(coded.texts)
    for kind, features in (("same encoder", vectors), ("TF-IDF", words)):

        def compute(features: Any = features) -> Arrays:
            return {"tags": _best_regressions(features, coded.truth)}

        version = digest(kind, source_digest("benchmarks/coded_peers.py"))
        found = cached(f"regressions/{coded.key}-{version}", compute)["tags"]
        yield CODED, f"a logistic regression for each code, {kind}", found


def _corpus(coded: CodedSet, texts: list[str]) -> Labelled:
    """Its labels serve only to tell BERTopic the number of topics."""
    return Labelled(coded.name, texts, np.full(len(texts), N_FREE_TOPICS - 1), [])


def _vectors(peers: Peers, corpus: Labelled) -> Any:
    return cached(peer_key(corpus, "vectors"), lambda: peers.run("encode", corpus.texts))["vectors"]


def _best_regressions(features: Any, truth: Table) -> Table:
    """It tags at a half, or so as to give each code its share. That and the penalty are chosen on
    the very rows that are scored, which no real user could do."""
    tables = np.zeros((len(_INVERSE_PENALTIES), 2, *truth.shape), np.bool_)
    for found, c in zip(tables, _INVERSE_PENALTIES, strict=True):
        for code, has in enumerate(truth[:N_CODED_ROWS].T):
            if 0 < has.sum() < len(has):
                model = LogisticRegression(C=c, class_weight="balanced", max_iter=500)
                scores = model.fit(features[:N_CODED_ROWS], has).decision_function(features)
                cut = np.quantile(scores[N_CODED_ROWS:], 1 - has.mean())
                found[:, :, code] = scores > 0, scores > cut
    best: Table = max(
        np.concatenate(tables),
        key=lambda found: agreement(truth[N_CODED_ROWS:], found[N_CODED_ROWS:])["kappa"],
    )
    return best
