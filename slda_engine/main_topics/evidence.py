"""What is known of each document, from which its main topic is inferred."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from slda_engine.clustering import Clusters
from slda_engine.geometry import Points, unit


class Evidence(NamedTuple):
    """Each field has a row for each document."""

    counts: csr_array  # words, less their filler
    vectors: Points  # with no columns if there is no encoder
    wording: csr_array  # further features, which only help to find alike documents; maybe none
    labels: Clusters  # the topic that it is known to have, or -1
    hints: Clusters  # the topic that a label, a seed word or a base model points to, or -1

    def take(self, rows: NDArray[np.intp]) -> "Evidence":
        """With its vectors at length 1, which is not done sooner to spare a copy of them all."""
        taken = Evidence._make(field[rows] for field in self)
        return taken._replace(vectors=unit(taken.vectors))

    @property
    def has_vectors(self) -> bool:
        return bool(self.vectors.shape[1])
