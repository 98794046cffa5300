"""How many stop words lead the topics when the stop list is off, and the spike must find them."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from app.text.language.stop_words import stop_list
from benchmarks.cache import Arrays, cached, digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.report import Figures, Report, everywhere, span, table
from benchmarks.service import WORDS_ONLY, Service, code_version

NEWS = ("bbc", "agnews", "ap")
SHORT = ("banking77-test", "banking77", "stackoverflow")
N_TOPICS = 20
N_WORDS = 10
MAX_SHARE = 0.1


def measure(context: Context) -> Figures:
    figures = {}
    with Service() as service:
        for corpus in context.chosen(*NEWS, *SHORT):
            texts = [row["text"] for row in read_rows(context.path(corpus))]
            key = f"filler/{corpus}-{digest(*texts, code_version())}"
            runs = [
                cached(f"{key}-{seed}", partial(_top_words, service, texts, seed))["words"].tolist()
                for seed in range(context.n_seeds)
            ]
            figures[corpus] = {
                "stop_words": fmean(stop_share(words) for words in runs),
                "distinct": fmean(len(set(words)) / len(words) for words in runs),
            }
    return figures


def _top_words(service: Service, texts: list[str], seed: int) -> Arrays:
    unlisted = {"stop_words": False}
    model = service.train(texts, N_TOPICS, WORDS_ONLY, seed=seed, preprocessing=unlisted)
    topics = service.server.get(f"/v1/models/{model['id']}/topics", top_n=N_WORDS)["items"]
    return {"words": np.array([word["word"] for topic in topics for word in topic["words"]])}


def stop_share(words: Sequence[str]) -> float:
    """A phrase counts if it has nothing but stop words."""
    return fmean(stop_list("en").issuperset(word.lower().split()) for word in words)


def report(figures: Figures) -> Report:
    rows = [[name, f"{e['stop_words']:.1%}", f"{e['distinct']:.1%}"] for name, e in figures.items()]
    target = everywhere(
        "filler",
        f"with the stop list off, under {MAX_SHARE:.0%} of the top words are on it",
        span((entry["stop_words"] for entry in figures.values()), ".1%"),
        {name: entry["stop_words"] < MAX_SHARE for name, entry in figures.items()},
    )
    header = [f"top {N_WORDS} words, K={N_TOPICS}", "stop words", "distinct"]
    return Report(table(header, rows), [target])
