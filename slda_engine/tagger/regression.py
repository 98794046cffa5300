"""Learns to give a document's belief from its own words and vector, with no graph.

So the corpus and new text are tagged by one rule, and a text's answer is the same in any batch.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from slda_engine.bags import Bags
from slda_engine.clustering import membership
from slda_engine.discover.form_letters import Letter, other_topics
from slda_engine.discover.scorer import Beliefs
from slda_engine.geometry import Points, softmax, unit
from slda_engine.lda.inference.prior import word_gains
from slda_engine.parameters import Floats, MainTopics, Parameters
from slda_engine.progress import Tick

# In tokens: it decides a text of a few words, and only nudges an article. A belief from words
# alone weighs less, since those words are counted again.
_STRENGTH, _STRENGTH_BY_WORDS = 10.0, 3.0
# Gaussian priors, as precisions: weak, since the aim is to reproduce the beliefs. The words' weight
# starts from refinement's, and has a floor so that words always count toward a tag.
_VECTOR_PRECISION = 0.002
_BIAS_PRECISION = 1.0
_WORD_WEIGHT, _WORD_PRECISION = 1.5, 10.0
_WORD_WEIGHT_RANGE = (0.5, 6.0)
_ITERATIONS = 40  # the tags have stopped changing by then
_VECTOR_STEP = 10.0  # a unit vector's coordinates are small, so their weights take larger steps
_LETTER_EXAMPLES = 100  # copies of each form letter that it learns from


class Examples(NamedTuple):
    counts: csr_array
    vectors: Points  # at length 1
    beliefs: Beliefs


def fit_regression(parameters: Parameters, examples: Examples, tick: Tick) -> MainTopics:
    """Multinomial logistic regression on the vector and on the words' gain under each topic.

    A further column of beliefs is the spike's, in which no word has a gain.
    """
    from scipy.optimize import minimize  # slow to import, and serving never needs it

    counts, vectors, beliefs = examples
    n_topics, centre = beliefs.shape[1], vectors.mean(axis=0)
    features = np.hstack([_VECTOR_STEP * (vectors - centre), np.ones((len(vectors), 1), "f")])
    gains = (counts @ word_gains(parameters).T).toarray()
    gains = np.pad(gains, [(0, 0), (0, n_topics - parameters.n_topics)])
    gains /= np.sqrt(np.maximum(counts.sum(axis=1), 1))[:, None]
    precisions = np.full((features.shape[1], 1), _VECTOR_PRECISION * _VECTOR_STEP**2)
    precisions[-1] = _BIAS_PRECISION

    def unpack(flat: Floats) -> tuple[Floats, float]:
        # The words' weight moves every score, so its steps are shorter than a topic's own.
        word_weight = _WORD_WEIGHT + flat[-1] / n_topics
        return flat[:-1].reshape(-1, n_topics), float(word_weight)

    def cost(flat: Floats) -> tuple[float, Floats]:
        tick()
        weights, word_weight = unpack(flat)
        chances = softmax(features.dot(weights.astype(np.float32)) + word_weight * gains)
        errors, drift = chances - beliefs, word_weight - _WORD_WEIGHT
        penalty = (precisions * weights**2).sum() + _WORD_PRECISION * drift**2
        slope = (_summed(errors, gains) + _WORD_PRECISION * drift) / n_topics
        gradient = np.append(features.T.dot(errors) + precisions * weights, slope)
        return penalty / 2 - _summed(beliefs, np.log(chances + 1e-37)), gradient

    start = np.zeros(features.shape[1] * n_topics + 1)
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    weights, word_weight = unpack(found.x)
    weights[:-1] *= _VECTOR_STEP
    weights, spike = np.hsplit(weights, [parameters.n_topics])
    return MainTopics(
        directions=np.ascontiguousarray(weights[:-1].T, np.float32),
        centre=centre.astype(np.float64),
        bias=weights[-1].copy(),
        word_weight=float(np.clip(word_weight, *_WORD_WEIGHT_RANGE)),
        strength=_STRENGTH if len(centre) else _STRENGTH_BY_WORDS,
        spike=spike.flatten(),
    )


def _summed(left: Points, right: Points) -> float:
    """Their cells' products, exactly enough for a line search."""
    return float(np.einsum("ij,ij->i", left, right).sum(dtype=np.float64))


def with_copies(
    examples: Examples, letters: dict[int, Letter], bags: Bags, vectors: Points
) -> Examples:
    """The other rows' examples for the regression, and some copies of each letter."""
    n_topics = examples.beliefs.shape[1] + len(letters)
    copies = [
        letter.rows[:: 1 + len(letter.rows) // _LETTER_EXAMPLES] for letter in letters.values()
    ]
    rows, topics = np.concatenate(copies), np.repeat([*letters], [*map(len, copies)])
    beliefs = examples.beliefs @ membership(other_topics(letters, n_topics), n_topics)
    return Examples(
        vstack([examples.counts, bags.take(rows).to_matrix(examples.counts.shape[1])], "csr"),
        np.vstack([examples.vectors, unit(vectors[rows])]),
        np.vstack([beliefs, membership(topics, n_topics).toarray()]),
    )
