"""The experiments as Markdown, and the paper's claims checked against them."""

from collections.abc import Callable, Mapping

import numpy as np

from benchmarks.dataset import Dataset
from benchmarks.paper.experiments import METHODS, NEGLIGIBLE_COUNT, Grid, Pairs
from benchmarks.report import span, table
from slda_engine.metrics import top_words

_CUT = f"LDA, counts under {NEGLIGIBLE_COUNT} dropped"
PERPLEXITY = {
    "slda_perplexity": "sLDA",
    "lda_perplexity": "LDA",
    "own_lda_perplexity": "LDA with own words",
    "topics_perplexity": "sLDA without own words",
}
SPARSITY = {"slda_sparsity": "sLDA", "lda_sparsity": "LDA", "cut_lda_sparsity": _CUT}
MEMORY = {"slda_memory": "sLDA", "lda_memory": "LDA", "cut_lda_memory": _CUT}

TABLE_TOPICS = 6
TABLE_WORDS = 10
NEAR = 0.01  # of the perplexity of LDA with own words


def topic_words(grid: Grid, dataset: Dataset) -> str:
    """Six topics of the largest model, drawn at random as the paper's were."""
    pairs = grid[METHODS[0]]
    beta = pairs[max(pairs)].slda.beta
    topics = np.sort(np.random.default_rng(0).permutation(beta.shape[0])[:TABLE_TOPICS])
    words = top_words(beta[topics], TABLE_WORDS)
    return "\n".join(f"- {', '.join(dataset.words[of_topic])}" for of_topic in words)


def _values(pairs: Pairs, key: str) -> np.ndarray:
    return np.array([pair.measures[key] for pair in pairs.values()])


def _verdict(holds: np.ndarray, evidence: str) -> str:
    answer = "yes" if holds.all() else f"**at {holds.sum()} of {len(holds)}**"
    return f"{answer if holds.any() else '**no**'}: {evidence}"


def _lower(pairs: Pairs, key: str, rival: str, allowed: float = 0) -> str:
    gaps = _values(pairs, key) / _values(pairs, rival) - 1
    return _verdict(gaps < allowed, span(gaps, "+.1%"))


def _trend(pairs: Pairs, key: str, direction: int, style: str) -> str:
    values = _values(pairs, key)
    evidence = f"from {values[0]:{style}} to {values[-1]:{style}}"
    return _verdict(np.sign(np.diff(values)) == direction, evidence)


def _higher(pairs: Pairs, key: str, rival: str) -> str:
    gaps = 100 * (_values(pairs, key) - _values(pairs, rival))
    return _verdict(gaps > 0, f"{span(gaps, '+.1f')} points")


def _more_data(pairs: Pairs, third: Pairs) -> str:
    gaps = _values(pairs, "slda_perplexity") / _values(third, "slda_perplexity") - 1
    return _verdict(gaps < 0, span(gaps, "+.0%"))


def claims(whole: Grid, third: Grid) -> str:
    checks: dict[str, Callable[[str], str]] = {
        "sLDA's perplexity is below LDA's at every K": lambda m: _lower(
            whole[m], "slda_perplexity", "lda_perplexity"
        ),
        "... when both have own words": lambda m: _lower(
            whole[m], "slda_perplexity", "own_lda_perplexity"
        ),
        "... when neither has": lambda m: _lower(whole[m], "topics_perplexity", "lda_perplexity"),
        "Perplexity rises with K": lambda m: _trend(whole[m], "slda_perplexity", 1, ",.0f"),
        "Three times the documents lower it": lambda m: _more_data(whole[m], third[m]),
        "sLDA is sparser than LDA (by 81.9%)": (
            lambda m: _higher(whole[m], "slda_sparsity", "lda_sparsity")
        ),
        "... and with LDA's negligible counts dropped": (
            lambda m: _higher(whole[m], "slda_sparsity", "cut_lda_sparsity")
        ),
        "Memory cost falls with K": lambda m: _trend(whole[m], "slda_memory", -1, ".2f"),
        "sLDA's mixtures are sharper (the top topic's share)": (
            lambda m: _higher(whole[m], "slda_peak", "lda_peak")
        ),
    }
    rows = [[claim, *map(check, METHODS)] for claim, check in checks.items()]
    return table(["the paper finds", *(f"here, `{method}`" for method in METHODS)], rows)


def corpora(by_corpus: Mapping[str, Pairs]) -> str:
    """Every perplexity at the defaults, and the two targets for them."""
    columns = {key: (label, ",.0f") for key, label in PERPLEXITY.items()} | {
        "own_weight": ("own weight", ".2f"),
        "slda_sparsity": ("sparsity", ".1%"),
        "slda_npmi": ("NPMI", ".3f"),
        "lda_npmi": ("LDA's NPMI", ".3f"),
    }
    figures = [
        [
            f"{name}, K={k}",
            *(format(pair.measures[key], style) for key, (_, style) in columns.items()),
        ]
        for name, pairs in by_corpus.items()
        for k, pair in pairs.items()
    ]
    verdicts = [
        [
            name,
            _lower(pairs, "slda_perplexity", "lda_perplexity"),
            _lower(pairs, "slda_perplexity", "own_lda_perplexity", NEAR),
        ]
        for name, pairs in by_corpus.items()
    ]
    targets = ["sLDA, at every K", "below LDA", f"within {NEAR:.0%} of LDA with own words"]
    header = ["", *(label for label, _ in columns.values())]
    return f"{table(targets, verdicts)}\n\n{table(header, figures)}"
