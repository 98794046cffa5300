"""Words-only training on short texts, beside default tomotopy's: its time and its coherence."""

import logging
import random
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks import ours
from benchmarks.context import Context, Entry
from benchmarks.dataset import Dataset, find_corpora, load_dataset, read_rows
from benchmarks.evaluate import COHERENCE_WORDS, as_parameters, npmi, top_words
from benchmarks.peers import Job
from benchmarks.report import Figures, Report, everywhere, span, table
from benchmarks.server import write_rows
from benchmarks.service import WORDS_ONLY, Service
from benchmarks.systems import TOMOTOPY
from slda_engine.parameters import Parameters

PAGE = "short-texts.md"
TOPICS = {"banking77-test": 77, "banking77": 77, "stackoverflow": 20, "agnews": 4}
CUT = ("sotu", "bbc")  # into sentences, which form no clusters
N_SENTENCES, LEAST_WORDS, OTHER_TOPICS = 8500, 5, 30
MAX_RATIO = 1 / 8

log = logging.getLogger(__name__)


def measure(context: Context) -> Figures:
    figures = {}
    with Service() as service, tempfile.TemporaryDirectory() as scratch:
        for folder, entry in _entries(context, Path(scratch)):
            dataset = load_dataset(folder, entry.corpus)
            seeds = range(context.n_seeds)
            runs = [_contest(Job(dataset, entry.n_topics, s, context.n_threads)) for s in seeds]
            texts = [row["text"] for row in read_rows(find_corpora(folder)[entry.corpus])]
            figures[str(entry)] = {name: fmean(run[name] for run in runs) for name in runs[0]} | {
                "texts": len(texts),
                "service": _through_service(service, texts, entry.n_topics),
                "threads": context.n_threads,
                "seeds": context.n_seeds,
            }
            log.info("  %s: %s", entry, figures[str(entry)])
    return figures


def _entries(context: Context, scratch: Path) -> Iterator[tuple[Path, Entry]]:
    for name in context.chosen(*TOPICS, *CUT):
        if name not in CUT:
            yield context.corpora, Entry(name, TOPICS.get(name, OTHER_TOPICS))
            continue
        sentences = [
            {"text": sentence}
            for row in read_rows(context.path(name))
            for sentence in re.split(r"(?<=[.!?])\s+", row["text"])
            if len(sentence.split()) >= LEAST_WORDS
        ]
        random.Random(0).shuffle(sentences)
        write_rows(scratch / f"{name}-sentences.jsonl", sentences[:N_SENTENCES])
        yield scratch, Entry(f"{name}-sentences", OTHER_TOPICS)


def _contest(job: Job) -> dict[str, float]:
    trained, peer = ours.train(job), TOMOTOPY.fit(job)
    return {
        "ours": trained.seconds,
        "tomotopy": peer.seconds,
        "our_npmi": _coherence(trained.model.parameters_, job.dataset),
        "tomotopy_npmi": _coherence(as_parameters(peer), job.dataset),
    }


def _coherence(parameters: Parameters, dataset: Dataset) -> float:
    return float(npmi(top_words(parameters, COHERENCE_WORDS), dataset.train).mean())


def _through_service(service: Service, texts: list[str], n_topics: int) -> float:
    service.warm(texts, WORDS_ONLY)
    service.upload(texts)
    start = time.perf_counter()
    service.train(texts, n_topics, WORDS_ONLY)
    return time.perf_counter() - start


def report(figures: Figures) -> Report:
    ratios = {entry: row["ours"] / row["tomotopy"] for entry, row in figures.items()}
    leads = {entry: row["our_npmi"] - row["tomotopy_npmi"] for entry, row in figures.items()}
    header = ["", "texts", "sLDA, s", "tomotopy, s", "ratio", "NPMI", "tomotopy's", "service, s"]
    rows = [
        [
            entry,
            f"{row['texts']:,}",
            f"{row['ours']:.2f}",
            f"{row['tomotopy']:.1f}",
            f"{ratios[entry]:.3f}",
            f"{row['our_npmi']:.3f}",
            f"{row['tomotopy_npmi']:.3f}",
            f"{row['service']:.1f}",
        ]
        for entry, row in figures.items()
    ]
    seeds, threads = (span((r[n] for r in figures.values()), "d") for n in ("seeds", "threads"))
    targets = [
        everywhere(
            "short texts, words only",
            "an eighth of default tomotopy's time",
            span(ratios.values(), ".3f"),
            {entry: ratio <= MAX_RATIO for entry, ratio in ratios.items()},
        ),
        everywhere(
            "short texts, words only",
            "NPMI no lower than default tomotopy's",
            span(leads.values(), "+.3f"),
            {entry: lead >= 0 for entry, lead in leads.items()},
        ),
    ]
    return Report(
        f"{table(header, rows)}\n\nMeans over seeds ({seeds}), on {threads} threads.", targets
    )
