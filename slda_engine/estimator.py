"""`SparseLDA`, the estimator that users of the library call."""

import inspect
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from slda_engine import metrics
from slda_engine.arguments import RowFacts, Settings, read_filler, read_passages, read_vectors
from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Backend, Method, Parameters
from slda_engine.progress import Callback, Reporter
from slda_engine.training import train


class NotFittedError(ValueError, AttributeError):
    """Both, as in scikit-learn, so that `hasattr` sees no fitted attribute before `fit`."""


class SparseLDA:
    """A topic model in which each word is drawn from a sparse topic or a shared background.

    Args:
        n_topics: K.
        seed: The same seed, counts and settings give the same model, on any number of threads.
        n_threads: None uses every core that the process may.
        method: "collapsed" (averaged Gibbs sampling), or "vb" (the paper's variational EM).
        effort: Multiplies the number of sweeps or iterations.
        spike_share: The prior share of tokens that are drawn from the background. 0 is plain LDA.
        learn_pi: Let training refit that share.
        backend: "numba" (compiled), or "numpy" (readable, and much slower).

    The methods' examples carry on from this one, in which words 0-1 and 2-3 are two themes.

    >>> counts = [[9, 7, 0, 0], [6, 8, 0, 0], [8, 8, 0, 0], [0, 0, 9, 7], [0, 0, 6, 8]]
    >>> model = SparseLDA(n_topics=2).fit(counts)
    >>> sorted((model.beta_.toarray() > 0.1).tolist())
    [[False, False, True, True], [True, True, False, False]]
    """

    def __init__(
        self,
        n_topics: int = 10,
        *,
        seed: int = 0,
        n_threads: int | None = None,
        method: Method = "collapsed",
        effort: float = 1.0,
        spike_share: float = 0.2,
        learn_pi: bool = False,
        backend: Backend = "numba",
    ) -> None:
        self.n_topics = n_topics
        self.seed = seed
        self.n_threads = n_threads
        self.method = method
        self.effort = effort
        self.spike_share = spike_share
        self.learn_pi = learn_pi
        self.backend = backend

    def fit(
        self,
        counts: Any,
        y: Any = None,
        *,
        vectors: Any = None,
        labels: Any = None,
        wording: Any = None,
        texts: Any = None,
        word_vectors: Any = None,
        weights: Any = None,
        filler: Any = None,
        distinct: bool = False,
        callback: Callback | None = None,
        seed_words: Sequence[Sequence[int]] | None = None,
        base: "SparseLDA | Parameters | None" = None,
        checkpoints: Checkpoints | None = None,
        dask_scheduler: str | None = None,
    ) -> Self:
        """Learn topics from a sparse or dense matrix of documents x words. `y` is ignored.

        Args:
            vectors: Documents x dimensions, from any encoder. `transform` then needs them too.
            labels: A topic's number for each row whose topic is known, and -1 for the others.
            wording: Documents x any further features, such as pairs of words with stop words.
                These counts only help to find alike documents, so `transform` does not need them.
            texts: If the rows are passages, the number of each one's text. Those that are on
                no subject then shape no topic.
            word_vectors: For passages, words x dimensions, from the same encoder. The words that
                have one can anchor topics, and the others have zeros.
            weights: How much each passage counts when anchors are chosen.
            filler: For each word, the share of its tokens that are known to be spike.
            distinct: No two rows are the same text, so equal ones count toward a form letter.
            callback: Told of progress. If it returns False, `TrainingCanceled` is raised.
            seed_words: Lists of column numbers that anchor topics 0, 1, and so on.
            base: A model whose topics keep their numbers. Its words are the first columns.
            checkpoints: Where to save the training's state, and to resume it from.
            dask_scheduler: The address of a Dask cluster to sample on.

        >>> model.fit(counts, seed_words=[[0], [2]]).beta_[1].toarray().round(1)
        array([0. , 0. , 0.5, 0.5], dtype=float32)
        """
        settings = Settings(**self.get_params())
        if isinstance(base, SparseLDA):
            base = base.parameters_
        bags, n_words = _read(counts)
        facts = RowFacts.checked(bags.n_documents, settings.n_topics, vectors, wording, labels)
        trained = train(
            bags,
            n_words,
            facts,
            settings,
            Reporter(callback),
            distinct=distinct,
            passages=read_passages(texts, weights, word_vectors, facts, n_words),
            known_filler=read_filler(filler, n_words),
            seed_words=() if seed_words is None else seed_words,
            base=base,
            checkpoints=checkpoints,
            dask_scheduler=dask_scheduler,
        )
        self.history_, self.warning_details_ = trained.history, trained.warnings
        self.warnings_ = [each["message"] for each in trained.warnings]
        self.letter_topics_, self.was_dominated_ = trained.letter_topics, trained.was_dominated
        self._predictor = Predictor(trained.parameters, self.backend)
        self.n_features_in_ = n_words
        self._n_dimensions = 0 if vectors is None else np.shape(vectors)[1]
        return self

    def transform(self, counts: Any, *, vectors: Any = None) -> NDArray[np.float64]:
        """Each document's topic mix: documents x topics, with rows that sum to 1.

        >>> model.transform([[5, 4, 0, 0]]).round(1).max().item()
        1.0
        """
        predictor, bags = self._fitted(), self._bags(counts)
        return predictor.infer(bags, self._threads(), self._vectors(vectors, bags)).theta

    def fit_transform(self, counts: Any, y: Any = None, **options: Any) -> NDArray[np.float64]:
        """`fit`, with any of its options, and then `transform`.

        >>> model.fit_transform(counts, seed_words=[[0], [2]]).argmax(axis=1)
        array([0, 0, 0, 1, 1])
        """
        return self.fit(counts, y, **options).transform(counts, vectors=options.get("vectors"))

    def predict_words(self, counts: Any) -> NDArray[np.float64]:
        """p(next word | the document's words): documents x words, with rows that sum to 1.

        >>> model.predict_words([[3, 0, 0, 0]]) > 0.25
        array([[ True,  True, False, False]])
        """
        return self._fitted().predict_words(self._bags(counts), self._threads())

    def perplexity(self, counts: Any) -> float:
        """Infer from half of each document and score the other half. Pass held-out documents.

        >>> model.perplexity([[5, 4, 0, 0]]) < model.perplexity([[3, 2, 2, 2]])
        True
        """
        value = metrics.perplexity(self._fitted(), self._bags(counts), self._threads()).value
        if value is None:
            raise ValueError("Perplexity needs a document with at least two tokens.")
        return value

    def score(self, counts: Any, y: Any = None) -> float:
        """Minus the log of `perplexity`, so that more is better.

        >>> model.score([[5, 4, 0, 0]]) > model.score([[3, 2, 2, 2]])
        True
        """
        return -float(np.log(self.perplexity(counts)))

    @property
    def parameters_(self) -> Parameters:
        return self._fitted().parameters

    @property
    def beta_(self) -> csr_array:
        """Topics x words. A row sums to 1, or is all zero for a topic with no words."""
        return self.parameters_.beta

    @property
    def background_(self) -> NDArray[np.float64]:
        """The distribution over words that spike tokens are drawn from."""
        return self.parameters_.background

    @property
    def alpha_(self) -> NDArray[np.float64]:
        """The Dirichlet prior of a document's topic mix."""
        return self.parameters_.alpha

    @property
    def pi_(self) -> NDArray[np.float64]:
        """The Beta prior of a token's kind, as (spike, slab)."""
        return self.parameters_.pi

    @property
    def own_weight_(self) -> float:
        """How far a document repeats words of its own, whatever its topics. 0 is not at all."""
        return self.parameters_.own_weight

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name.

        >>> SparseLDA(5).get_params()["n_topics"]
        5
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        """Change settings for the next `fit`.

        >>> SparseLDA(5).set_params(effort=2)
        SparseLDA(n_topics=5, effort=2)
        """
        known = self.get_params()
        if unknown := sorted(settings.keys() - known.keys()):
            raise ValueError(f"Invalid parameter {unknown[0]!r}: use {', '.join(known)}.")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags  # only it calls this

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(sparse=True, positive_only=True),
        )

    def _fitted(self) -> Predictor:
        if "_predictor" not in vars(self):
            raise NotFittedError("This SparseLDA is not fitted yet: call fit first.")
        return self._predictor

    def _bags(self, counts: Any) -> Bags:
        bags, n_words = _read(counts)
        if n_words != self.n_features_in_:
            raise ValueError(
                f"The counts have {n_words} columns, but the model has {self.n_features_in_} words."
            )
        return bags

    def _vectors(self, given: Any, bags: Bags) -> NDArray[np.float32] | None:
        vectors = None if given is None else read_vectors(given, bags.n_documents)
        found, needed = 0 if vectors is None else vectors.shape[1], self._n_dimensions
        if found != needed:
            fitted = f"with vectors of {needed} dimensions" if needed else "without vectors"
            raise ValueError(f"The model was fitted {fitted}, but was given {found or 'none'}.")
        return vectors

    def _threads(self) -> int:
        return int(self.n_threads or cpu_count())


def _read(counts: Any) -> tuple[Bags, int]:
    matrix = counts if issparse(counts) else np.asarray(counts)
    return Bags.from_matrix(matrix), int(matrix.shape[1])
