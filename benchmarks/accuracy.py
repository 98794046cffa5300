"""Agreement of each document's topic with its label, through the service and beside BERTopic."""

from functools import partial
from statistics import fmean

from benchmarks.bertopic_peers import DEFAULT, K_MEANS, TUNED, Peers
from benchmarks.cache import cached
from benchmarks.context import Context
from benchmarks.labelled import labelled_corpora, score
from benchmarks.report import Figures, Report, Target, everywhere, span, table
from benchmarks.service import WITH_ENCODER, WORDS_ONLY, Service, tags_key

OURS = (WORDS_ONLY, WITH_ENCODER)
PEERS = (K_MEANS, DEFAULT, TUNED)
FLOORS = {
    WORDS_ONLY: {"banking77-test": 0.50, "stackoverflow": 0.70, "agnews": 0.84, "bbc": 0.95},
    WITH_ENCODER: {"banking77-test": 0.71, "stackoverflow": 0.78, "agnews": 0.85, "bbc": 0.95},
}
SURER_HALF_FLOORS = {"banking77-test": 0.85}


def measure(context: Context) -> Figures:
    figures = {}
    seeds = range(context.n_seeds)
    with Service() as service, Peers() as peers:
        for corpus in labelled_corpora(context):
            # One run each: UMAP takes minutes on a large corpus.
            tags = {system: [peers.tags(corpus, system, 0)] for system in PEERS}
            for system in OURS:
                tags[system] = [
                    cached(tags_key(corpus, system, s), partial(service.tags, corpus, system, s))
                    for s in seeds
                ]
            figures[corpus.name] = {
                "documents": len(corpus.texts),
                "labels": corpus.n_labels,
                "runs": {
                    system: [score(corpus.labels, run) for run in runs]
                    for system, runs in tags.items()
                },
            }
    return figures


def _mean(entry: Figures, system: str, measure: str = "accuracy") -> float:
    return fmean(run[measure] for run in entry["runs"][system])


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No corpus has labels.")
    corpora = [f"{name}, K={entry['labels']}" for name, entry in figures.items()]
    agreement = [
        [system, *(_agreement(entry, system) for entry in figures.values())]
        for system in (*OURS, *PEERS)
    ]
    sureness = [
        [system, *(_pair(e, system, "surer_half", "probability") for e in figures.values())]
        for system in OURS
    ]
    n_seeds = span((len(entry["runs"][WITH_ENCODER]) for entry in figures.values()), "d")
    parts = [
        f"In percent: sLDA's are means over seeds ({n_seeds}), and a peer's are from one run. "
        "The best accuracy is bold.",
        table(["accuracy / NMI", *corpora], agreement),
        table(["accuracy of the surer half / mean top probability", *corpora], sureness),
    ]
    return Report("\n\n".join(parts), _targets(figures))


def _pair(entry: Figures, system: str, *measures: str) -> str:
    return " / ".join(f"{100 * _mean(entry, system, measure):.1f}" for measure in measures)


def _agreement(entry: Figures, system: str) -> str:
    is_best = _mean(entry, system) == max(_mean(entry, other) for other in entry["runs"])
    style = "**" if is_best else ""
    return f"{style}{_pair(entry, system, 'accuracy')}{style} / {_pair(entry, system, 'nmi')}"


def _targets(figures: Figures) -> list[Target]:
    floors = [(f"accuracy: {system}", system, "accuracy", FLOORS[system]) for system in OURS]
    floors.append((f"surer half: {WITH_ENCODER}", WITH_ENCODER, "surer_half", SURER_HALF_FLOORS))
    targets = [
        Target(name, f"at least {floor:.0%} on {corpus}", f"{value:.1%}", value >= floor)
        for name, system, measure, by_corpus in floors
        for corpus, floor in by_corpus.items()
        if corpus in figures
        for value in [_mean(figures[corpus], system, measure)]
    ]
    leads = {name: 100 * (_mean(e, WITH_ENCODER) - _mean(e, TUNED)) for name, e in figures.items()}
    above = everywhere(
        f"accuracy: {WITH_ENCODER}",
        "above tuned BERTopic on every corpus",
        f"{span(leads.values(), '+.1f')} points",
        {name: lead > 0 for name, lead in leads.items()},
    )
    return [*targets, above]
