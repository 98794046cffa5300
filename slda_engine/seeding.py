"""The documents that a list of seed words means.

A plain word has several senses, so the documents that hold a seed are on several subjects. The
list means the subject that its seeds have in common: "drug" beside "medicine" is not about crime.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.geometry import weighted_words
from slda_engine.parameters import Floats

_TYPICAL = 0.9  # the quantile, among the documents with a seed, of one that is plainly on subject
_LEAST_NEARNESS = 0.5  # to the subject, as a share of that document's


def seeded_topics(counts: csr_array, seed_words: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    """For each document, the list whose subject it has, or -1."""
    rows, by_word = weighted_words(counts), counts.tocsc()
    topics, best = np.full(counts.shape[0], -1), np.full(counts.shape[0], _LEAST_NEARNESS)
    usual = rows.mean(axis=0)
    for topic, words in enumerate(seed_words):
        holders = [by_word[:, [word]].indices for word in sorted({*words})]
        if not (holders := [found for found in holders if len(found)]):
            continue
        nearness = rows @ _shared_company(rows, usual, holders)
        seeded = np.unique(np.concatenate(holders))
        nearness /= np.quantile(nearness[seeded], _TYPICAL) + 1e-30
        topics[nearness > best] = topic
        best = np.maximum(best, nearness)
    return topics


def _shared_company(rows: csr_array, usual: Floats, holders: list[NDArray[np.int32]]) -> Floats:
    """V: how much each word goes with two or more of the seeds, or else with one."""
    sums, roots = np.zeros((2, rows.shape[1]))
    for documents in holders:
        company = np.maximum(rows[documents].mean(axis=0) - usual, 0)
        sums += company
        roots += np.sqrt(company)
    return np.asarray(roots**2 - 0.99 * sums)
