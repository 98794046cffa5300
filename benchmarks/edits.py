"""How many documents of the other topics keep their topic, after each kind of edit."""

import numpy as np

from benchmarks.context import Context
from benchmarks.editing import N_TOPICS, edited, read_tags, sample, trials
from benchmarks.labelled import NO_TOPIC
from benchmarks.report import Figures, Report, Target, table
from benchmarks.service import EMBEDDINGS, Service

PAGE = "editing.md"
SIZES = {"banking77": 3000, "stackoverflow": 3000, "20ng": 800}
LEAST_KEPT = 0.97


def measure(context: Context) -> Figures:
    figures = {}
    with Service() as service:
        for corpus in context.chosen(*SIZES):
            texts, labels = sample(context, corpus, SIZES.get(corpus, 4000))
            for system in EMBEDDINGS:
                server, model_id = service.server, service.train(texts, N_TOPICS, system)["id"]
                before, kept = read_tags(server, model_id), {}
                for name, edit, touched in trials(server, model_id, before, labels):
                    after = read_tags(server, edited(server, model_id, edit))
                    kept[name] = float(
                        (after == before)[~np.isin(before, [NO_TOPIC, *touched])].mean()
                    )
                figures[f"{corpus} ({len(texts):,}),{system.partition(',')[2]}"] = kept
    return figures


def report(figures: Figures) -> Report:
    names = list(next(iter(figures.values())))
    rows = [[name, *(f"{100 * kept[name]:.1f}" for kept in figures.values())] for name in names]
    least = min(share for kept in figures.values() for share in kept.values())
    target = Target(
        "documents of other topics that an edit leaves alone",
        f"{LEAST_KEPT:.0%}",
        f"{least:.1%} at least",
        least >= LEAST_KEPT,
    )
    return Report(table(["% kept", *figures], rows), [target])
