"""Learns codes from coded rows, from the codes' names, and from the rows that have none.

A teacher reads more than a model can serve: each passage's neighbours in the corpus, and which
other codes claim it. The tagger's own weights are then fitted to the teacher's answers.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import Points, scaled_columns, truncated_svd, unit, weighted_words
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Backend, Floats, Indices, MainTopics, Mask, Parameters
from slda_engine.progress import Tick
from slda_engine.tagger.editing.draft import editable
from slda_engine.tagger.guessing import THRESHOLD, guess
from slda_engine.tagger.keywords import keywords
from slda_engine.tagger.learning import Features, fit, rarity_of, unscaled
from slda_engine.tagger.mentions import firsts_of, mentions_of, per_root_length, pooled, silenced
from slda_engine.threads import Pool

Verdicts = NDArray[np.int8]  # rows x codes: 1 if it has the code, -1 if it lacks it, or 0

# In passages. Exact neighbours take quadratic time, and add little to many coded rows.
_MOST_CODED, _MOST_UNCODED, _MOST_IN_GRAPH = 60_000, 10_000, 16_000
_AT_ONCE = 20_000
_FOLDS, _ENOUGH_CHECKED = 5, 3000  # in rows: no further fold is hidden after so many
# The spread of the teacher's priors: on a passage's vector, on that of its neighbourhood, and on
# those of its words, each of which is the mean of the passages that have it.
_OWN, _NEAR, _OF_WORDS = 2.35, 1.5, 0.8
_WORDS, _WORDS_ALONE = 1.0, 2.0  # half of the variance is each word's own, and half its stems'
_WORD_DIMENSIONS, _WITHOUT_VECTORS = 100, 0.5  # what stands in for vectors, and its worth
_SMOOTHING_STEPS = 3
# In nats: for the cosine to a code's name, for a word of the name, and against rival codes.
_NAME, _NAME_WORD, _RIVALRY = 10.0, 2.0, 0.6
_KEYWORDS_AS_NAME, _MOST_KEYWORDS = 4.0, 5000
_SHARED_BY_NAMES = 0.7  # of the names' mean, which says what the corpus is about and no more
_STUDENT_VECTOR, _STUDENT_WORDS = 6.0, 2.5  # wide, since it is to repeat the teacher
# The hidden rows decide how much the regression and the keywords count, near these.
_BLEND, _BLEND_SPREAD = np.array([1.0, 1.0], np.float32), 0.15
_THRESHOLDS = 0.02, 0.6
_NAMED_THRESHOLD = 0.35  # with an encoder, of a code that has only its name
_TOWARD_BEST = 0.25  # More would gain little kappa, and put the shares further off.
_ENOUGH_UNCODED = 100  # rows, to set the thresholds by them alone


class Lesson(NamedTuple):
    """P passages of R rows, by row, and C codes."""

    rows: Indices
    counts: csr_array
    vectors: Points  # with no columns if there is no encoder
    wording: csr_array
    verdicts: Verdicts
    name_counts: csr_array  # C x V
    name_vectors: Points  # zeros for a name that says nothing
    stems: csr_array  # V x stems
    free_share: float = 0.0  # of the model's topics, those that are no code

    def of_rows(self, is_kept: Mask) -> "Lesson":
        kept = np.flatnonzero(is_kept[self.rows])
        return self._replace(
            rows=np.cumsum(is_kept)[self.rows[kept]] - 1,
            counts=self.counts[kept],
            vectors=unit(self.vectors[kept]),
            wording=self.wording[kept],
            verdicts=self.verdicts[is_kept],
        )


class CodeWeights(NamedTuple):
    bias: Floats
    directions: Points
    word_weights: csr_array
    centre: Points
    thresholds: Floats

    def of_codes(self, kept: Mask) -> "CodeWeights":
        bias, directions, by_word, centre, bars = self
        return CodeWeights(bias[kept], directions[kept], by_word[kept], centre, bars[kept])

    def logits(self, lesson: Lesson) -> Floats:
        bags = Bags.from_matrix(lesson.counts)
        of_words = per_root_length(bags, lesson.counts.shape[1]) @ self.word_weights.T
        of_vectors = _centred(lesson.vectors, self.centre) @ self.directions.T
        return silenced(self.bias + of_vectors + of_words.toarray(), bags, lesson.vectors)


class Taught(NamedTuple):
    weights: CodeWeights
    passage_codes: Clusters  # P: the rarest code that each earns, or -1
    found: Verdicts  # what each row gets when its own codes are hidden, or 0 if it was not checked


def teach(lesson: Lesson, seed: int, n_threads: int, tick: Tick) -> Taught:
    random = np.random.default_rng(seed)
    is_sampled = _sample(lesson, random)
    sample = lesson.of_rows(is_sampled)
    rows, verdicts = sample.rows, sample.verdicts
    # Rounding in BLAS may depend on its threads, and the model must not.
    with threadpool_limits(1, "blas"), Pool(n_threads) as pool:
        teacher, folds = _Teacher(sample, random, pool, tick), _folds(verdicts, random)
        everything = _FOLDS + 1
        logits, *tests = pool.map(
            lambda fold: teacher.logits(folds != fold, folds == fold if fold < _FOLDS else None),
            [everything, *np.unique(folds[folds >= 0]).tolist()],
            tick,
        )
        hidden = np.zeros_like(logits)
        for fold, test in zip(np.unique(folds[folds >= 0]), tests, strict=True):
            hidden[:, folds[rows] == fold] = test
        checked = verdicts * (folds >= 0)[:, None] * teacher.is_coded
        blend = _calibration(hidden, rows, checked)
        logits = np.where(teacher.is_coded, _blended(logits, blend), logits[0])
        weights = _student(sample, teacher, logits, tick)

        unaided = expit(pooled(_blended(hidden, blend), rows, 1.0)[0])
        served = expit(pooled(weights.logits(sample), rows, 1.0)[0])
        thresholds = _thresholds(np.where(checked, unaided, served), verdicts, checked != 0)
        of_names = _NAMED_THRESHOLD if teacher.centre.size else THRESHOLD
        weights = weights._replace(thresholds=np.where(teacher.is_coded, thresholds, of_names))
        found = np.zeros_like(lesson.verdicts)
        found[is_sampled] = np.where(unaided >= weights.thresholds, 1, -1) * (checked != 0)
        return Taught(weights, _passage_codes(lesson, weights, served.mean(axis=0), tick), found)


def with_codes(
    parameters: Parameters, lesson: Lesson, weights: CodeWeights, topics: Indices, backend: Backend
) -> Parameters:
    """A model of several tags in which `topics`, one for each code, are tagged by `weights`."""
    n_topics, centre = parameters.n_topics, weights.centre.astype(np.float64)
    if parameters.main_topics is None and len(centre):
        blank = np.zeros((n_topics, len(centre)), np.float32)
        main = MainTopics(blank, centre, np.zeros(n_topics), word_weight=0, strength=0)
        parameters = replace(parameters, main_topics=main, tags_by_vector_alone=True)
    stride = 1 + len(lesson.rows) // _MOST_UNCODED
    bags = Bags.from_matrix(lesson.counts[::stride])
    read = Predictor(parameters, backend).infer(bags, 1, lesson.vectors[::stride].copy())
    sizes = stride * np.einsum("d,dk,dk->k", bags.lengths(), read.theta, read.slab_rate)
    parts = editable(replace(parameters, tags_several=True), sizes).corrections
    assert parts is not None
    moved = (parameters.main_topics.centre if parameters.main_topics else centre) - centre
    parts.bias[topics] = weights.bias + (weights.directions * moved).sum(axis=1)
    parts.directions[topics] = weights.directions
    parts.mix_weights[topics], parts.thresholds[topics] = 0, weights.thresholds
    placing = csr_array(np.eye(n_topics, dtype=np.float32)[:, topics])
    word_weights = csr_array(placing @ weights.word_weights).sorted_indices()
    edited = replace(parts, word_weights=word_weights)
    return replace(parameters, tags_several=True).corrected(edited)


class _Teacher:
    def __init__(self, lesson: Lesson, random: np.random.Generator, pool: Pool, tick: Tick) -> None:
        self._lesson, self._tick, self._bags = lesson, tick, Bags.from_matrix(lesson.counts)
        # A code that no row is known to lack has only its name, and perhaps some examples.
        is_coded = (lesson.verdicts < 0).any(axis=0) | (lesson.verdicts > 0).all(axis=0)
        self.is_coded: Mask = np.asarray(is_coded)
        has_vector = lesson.vectors.any(axis=1)
        self.centre = lesson.vectors.sum(axis=0) / max(int(has_vector.sum()), 1)
        self.vectors = _centred(lesson.vectors, self.centre)
        words = per_root_length(self._bags, lesson.counts.shape[1])
        self.rarity = rarity_of(words)
        self.words = scaled_columns(words, self.rarity)
        spread = _WORDS if self.centre.size else _WORDS_ALONE
        # Keywords may also be words and pairs as written, such as "pro life" or "too long".
        terms = hstack([lesson.counts @ lesson.stems, lesson.wording], "csr")
        self._terms, of_stems = terms[:, np.unique(terms.indices)], words @ lesson.stems
        both = hstack([self.words, scaled_columns(of_stems, rarity_of(of_stems))], "csr")
        views = self._views(random, pool, tick)
        self._features = Features.of(lesson.rows, views, spread * 0.5**0.5 * both)
        names, said = unit(lesson.name_vectors), lesson.name_counts
        names = unit(names - _SHARED_BY_NAMES * names.mean(axis=0)) * names.any(
            axis=1, keepdims=True
        )
        by_word = (self.words @ said.T).toarray() / np.sqrt(np.maximum(said.sum(axis=1), 1))
        self._by_name = (_NAME * self.vectors @ names.T + _NAME_WORD * spread * by_word).astype("f")
        self._guesses = np.zeros_like(self._by_name)
        if not self.is_coded.all():
            known = lesson.rows, lesson.counts, lesson.vectors, said, lesson.name_vectors
            self._guesses = guess(*known, lesson.free_share, random)

    def _views(self, random: np.random.Generator, pool: Pool, tick: Tick) -> list[Points]:
        lesson, points, worth = self._lesson, self.vectors, 1.0
        if not (self.is_coded.any() and 2 * _FOLDS < len(lesson.rows) <= _MOST_IN_GRAPH):
            return [_OWN * points]
        if not points.size:
            words = hstack([weighted_words(lesson.counts), weighted_words(lesson.wording) / 2])
            points = truncated_svd(csr_array(words), _WORD_DIMENSIONS, random)
            points, worth = unit(points - points.mean(axis=0)), _WITHOUT_VECTORS
        evidence = Evidence.of(lesson.counts, lesson.vectors, lesson.wording)
        graph, near = Graph(evidence, lesson.verdicts.shape[1], pool, tick), points
        for _ in range(_SMOOTHING_STEPS):
            near = graph.close @ near
        of_words = self.words @ unit(lesson.counts.T @ points)
        return [worth * view for view in (_OWN * points, _NEAR * unit(near), _OF_WORDS * of_words)]

    def logits(self, is_shown: Mask, is_asked: Mask | None) -> Points:
        """Of the passages of the asked rows, or of all, having seen the shown rows' codes.

        It is 2 x passages x codes: by the regression, and by keywords.
        """
        rows, verdicts = self._lesson.rows, self._lesson.verdicts * self.is_coded
        is_shown = is_shown & verdicts.any(axis=1)
        logits = self._guesses.copy()
        keys = keywords(rows, self._terms, verdicts * is_shown[:, None])
        if is_shown.any():
            shown, said = self._features.of_rows(is_shown), verdicts[is_shown]
            rates = ((said > 0).sum(axis=0) + 0.5) / (np.bincount(shown.rows) @ abs(said) + 1)
            start = self._by_name + self._by_keywords(keys) + (np.log(rates) - 1).astype(np.float32)
            has, is_known = (said > 0).astype(np.float32), abs(said).astype(np.float32)
            for rivalry in (0, _RIVALRY):
                odds = np.exp(logits.clip(max=20))
                offsets = start - rivalry * np.log1p((odds.sum(axis=1)[:, None] - odds).clip(0))
                found = fit(shown, offsets[is_shown[rows]], has, is_known, tick=self._tick)
                logits = np.where(self.is_coded, offsets + self._features.times(found), logits)
        logits = silenced(logits, self._bags, self._lesson.vectors)
        both = np.stack([logits, np.sqrt((self._terms > 0) @ keys)])
        return both if is_asked is None else both[:, is_asked[rows]]

    def _by_keywords(self, keys: Points) -> Points:
        """A code whose name says nothing has its keywords' passages to stand for it."""
        keys = keys * ~self._lesson.name_vectors.any(axis=1)
        best = np.argsort(-keys.max(axis=1), kind="stable")[:_MOST_KEYWORDS]
        means = keys[best].T @ unit(self._terms[:, best].T @ self.vectors)
        means /= 1 + np.linalg.norm(means, axis=1, keepdims=True)
        return np.asarray(_KEYWORDS_AS_NAME * self.vectors @ means.T)


def _centred(vectors: Points, centre: Points) -> Points:
    return np.where(vectors.any(axis=1, keepdims=True), vectors - centre, 0)


def _sample(lesson: Lesson, random: np.random.Generator) -> Mask:
    """Of too many coded rows, those with a rare code come first."""
    sizes, has = np.bincount(lesson.rows), lesson.verdicts > 0
    is_coded, order = np.asarray(lesson.verdicts.any(axis=1)), random.permutation(len(sizes))
    is_rare = np.asarray(has[:, has.sum(axis=0) <= _FOLDS**2].any(axis=1))
    order = order[np.argsort(~is_rare[order], kind="stable")]
    is_sampled = np.zeros(len(sizes), np.bool_)
    for group, most in ((is_coded, _MOST_CODED), (~is_coded, _MOST_UNCODED)):
        rows = order[group[order]]
        is_sampled[rows[np.cumsum(sizes[rows]) - sizes[rows] < most]] = True
    return is_sampled


def _folds(verdicts: Verdicts, random: np.random.Generator) -> Clusters:
    """Each coded row's fold, or -1. The rows of a rare code are dealt to different ones."""
    has, rows = verdicts > 0, random.permutation(np.flatnonzero(verdicts.any(axis=1)))
    rarest = np.where(has[rows], has.sum(axis=0), len(has) + 1).argmin(axis=1)
    folds = np.full(len(verdicts), -1)
    folds[rows[np.argsort(rarest, kind="stable")]] = np.arange(len(rows)) % _FOLDS
    is_needed = (folds * len(rows) < _FOLDS * _ENOUGH_CHECKED) & (len(rows) > 1)
    return np.where(is_needed, folds, -1)


def _blended(logits: Points, blend: Floats) -> Points:
    return np.asarray(np.tensordot(blend[:-1], logits, 1) + blend[-1], np.float32)


def _calibration(logits: Points, rows: Indices, verdicts: Verdicts) -> Floats:
    """A weight for each kind of logit, and a shift, that best predict the hidden rows' codes."""
    from scipy.optimize import minimize  # slow to import, and serving never needs it

    usual, is_checked = np.append(_BLEND, 0.0), np.asarray(verdicts.any(axis=1))
    if not is_checked.any():
        return usual
    kept = np.flatnonzero(is_checked[rows])
    logits, rows = logits.take(kept, axis=1), np.cumsum(is_checked)[rows[kept]] - 1
    has, counts = verdicts[is_checked] > 0, abs(verdicts[is_checked])
    spreads = np.array([_BLEND_SPREAD, _BLEND_SPREAD, 1])

    def cost(change: Floats) -> tuple[float, Floats]:
        of_rows, shares = pooled(_blended(logits, usual + spreads * change), rows, 1.0)
        of_rows, weights = of_rows.clip(-15), counts * (of_rows > -15)  # Unread rows tell nothing.
        errors = shares * (weights * (expit(of_rows) - has))[rows]
        loss = (weights * (np.logaddexp(0, of_rows) - has * of_rows)).sum(dtype=np.float64)
        slopes = np.append((errors * logits).sum(axis=(1, 2)), errors.sum())
        return loss + change @ change / 2, spreads * slopes + change

    bounds, options = [(-3, 6), (-4, 4), (-5, 5)], {"maxiter": 10}
    change = minimize(cost, np.zeros(3), jac=True, bounds=bounds, options=options).x
    return np.asarray(usual + spreads * change)


def _student(lesson: Lesson, teacher: _Teacher, logits: Points, tick: Tick) -> CodeWeights:
    each, targets = np.arange(len(logits)), expit(logits)
    words = _STUDENT_WORDS * teacher.words
    features = Features.of(each, [_STUDENT_VECTOR * teacher.vectors], words)
    usual = logit((targets.sum(axis=0) + 0.1) / (len(targets) + 0.2))
    is_read = (np.diff(words.indptr) > 0) | lesson.vectors.any(axis=1)
    offsets, weights = (np.broadcast_to(part, logits.shape) for part in (usual, is_read[:, None]))
    found = fit(features, offsets, targets, weights, tick=tick)
    bias, directions, by_word = unscaled(found, _STUDENT_VECTOR, _STUDENT_WORDS * teacher.rarity)
    return CodeWeights(bias + usual, directions, by_word, teacher.centre, np.zeros(0))


def _thresholds(probabilities: Floats, verdicts: Verdicts, is_checked: Mask) -> Floats:
    """Those that tag a share of the rows near a code's likely one, toward its best.

    The likely share is that of the coded rows, moved by as much as the others look different. The
    best has the highest expected kappa, and is exact for a code that is easy to tell.
    """
    thresholds = np.full(verdicts.shape[1], 0.5)
    for code, (found, said) in enumerate(zip(probabilities.T, verdicts.T, strict=True)):
        if not (known := is_checked[:, code]).any():
            continue
        is_open = said == 0
        unseen = np.sort(found[is_open | known & (is_open.sum() < _ENOUGH_UNCODED)])[::-1]
        shares, mean = np.arange(1, len(unseen) + 1) / len(unseen), unseen.mean()
        likely = ((said > 0).sum() + 1) / (abs(said).sum() + 1.5) + mean - found[known].mean()
        gains = unseen.cumsum() / len(unseen) - shares * mean
        best = shares[(gains / (shares + mean - 2 * shares * mean + 1e-9)).argmax()]
        likely = np.clip(likely, mean / 2, 1)
        thresholds[code] = np.quantile(unseen, 1 - (likely + _TOWARD_BEST * (best - likely)))
    return thresholds.clip(*_THRESHOLDS)


def _passage_codes(lesson: Lesson, weights: CodeWeights, shares: Floats, tick: Tick) -> Clusters:
    """A coded row's passages earn its codes and no others."""
    codes, chunks = np.empty(len(lesson.rows), np.intp), firsts_of(lesson.rows) // _AT_ONCE
    for chunk in np.unique(chunks):
        tick()
        some = lesson.of_rows(chunks == chunk)
        logits, said = weights.logits(some), some.verdicts[some.rows]
        is_best = logits == np.maximum.reduceat(logits, firsts_of(some.rows))[some.rows]
        earns = mentions_of(logits, some.rows, 1.0, weights.thresholds).earns
        earns = earns & (said >= 0) | is_best & (said > 0)
        rarest = np.where(earns, shares, np.inf).argmin(axis=1)
        codes[chunks[lesson.rows] == chunk] = np.where(earns.any(axis=1), rarest, -1)
    return codes
