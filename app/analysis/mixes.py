"""Each tagged row's probabilities of the topics, or of their themes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.tagging.tagging import Tagging


class Mixes(NamedTuple):
    """Rows x topics, as `excess` + `rates` x `alpha`.

    A document's smallest topics are not stored, and with many topics they add up to a lot. They
    are little more than the prior, so what is missing is shared among them in proportion to alpha.
    """

    excess: csr_array
    rates: NDArray[np.floating]
    alpha: NDArray[np.floating]

    @classmethod
    def of(cls, tagging: Tagging) -> "Mixes":
        table, alpha = tagging.assignments, tagging.model.trained.parameters.alpha
        ones = np.ones(len(alpha), np.float32)
        missing = np.maximum(1 - table.matrix(table.probabilities, len(alpha)) @ ones, 0)
        stored_alpha = alpha[table.topics]
        unstored_alpha = alpha.sum() - table.matrix(stored_alpha, len(alpha)) @ ones
        rates = missing / np.where(table.sizes < len(alpha), unstored_alpha, np.inf)
        # Every topic gets its part of the missing, and the stored ones are then put right.
        excess = stored_alpha  # changed in place: fresh memory of this size is slow to come by
        excess *= np.repeat(-rates, table.sizes)
        excess += table.probabilities
        return cls(table.matrix(excess, len(alpha)), rates, alpha)

    def added_up(self, rows: csr_array, members: csr_array) -> "Mixes":
        """`rows` x these x `members`."""
        return Mixes(rows @ self.excess @ members, rows @ self.rates, self.alpha @ members)

    def dense(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        table = self.excess[rows].toarray() + np.outer(self.rates[rows], self.alpha)
        return np.asarray(table.clip(min=0))
