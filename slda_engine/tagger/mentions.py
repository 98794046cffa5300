"""Decides which topics each row speaks of, and in which of its passages."""

from typing import NamedTuple

import numpy as np

from slda_engine.bags import Bags
from slda_engine.geometry import Points
from slda_engine.parameters import Floats, Indices, Mask, Parameters


class ReadPassages(NamedTuple):
    """P passages of R rows, by row. Every row has at least one."""

    rows: Indices  # P
    bags: Bags
    vectors: Points  # P x dimensions, of which there are none for words only
    theta: Floats  # P x K: each one's mix
    is_slab: Mask  # P: False for one that says nothing on any topic


class Mentions(NamedTuple):
    probabilities: Floats  # R x K: that the row speaks of the topic
    is_tag: Mask  # R x K
    scores: Floats  # P x K: how much the passage speaks of the topic, from 0 to 1
    earns: Mask  # P x K: whether it is a span of its row's tag, which then has at least one


def find_mentions(parameters: Parameters, read: ReadPassages) -> Mentions:
    """A row's answer depends on its own passages alone."""
    earns = np.zeros(read.theta.shape, np.bool_)
    earns[np.arange(len(earns)), read.theta.argmax(axis=1)] = read.is_slab
    if not parameters.tags_several:
        return Mentions(read.theta, earns, read.theta, earns)
    firsts = np.flatnonzero(np.diff(read.rows, prepend=-1))
    probabilities = np.maximum.reduceat(read.theta * read.is_slab[:, None], firsts)
    return Mentions(probabilities, np.logical_or.reduceat(earns, firsts), read.theta, earns)
