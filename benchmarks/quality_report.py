"""The tables and targets of the `quality` part."""

from collections.abc import Iterator
from statistics import fmean

from benchmarks import ours
from benchmarks.report import Figures, Report, Target, everywhere, shown, span, table
from benchmarks.systems import DEFAULTS, TUNED_LONG, TUNED_SHORT

MIN_SPARSITY = {20: 0.82, 100: 0.93}
MAX_MEMORY_COST = 0.25
LABEL_FLOORS = {
    "own_slab": (0.9, "own-category tokens are slab"),
    "planted_spike": (0.95, "other-category words planted in a story are spike"),
    "other_spike": (0.95, "other-category tokens that a story itself uses are spike"),
}


class Results:
    """The stored figures, looked up by system and measure."""

    def __init__(self, figures: Figures) -> None:
        self.n_topics = {entry: found["n_topics"] for entry, found in figures.items()}
        self.entries = {entry: found["systems"] for entry, found in figures.items()}
        first = next(iter(self.entries.values()))
        self.systems = [s for s in first if all(s in found for found in self.entries.values())]
        self.default_peers = [peer.name for peer in DEFAULTS if peer.name in self.systems]
        self.versions = {s: first[s]["version"] for s in self.systems if "version" in first[s]}

    def of(self, system: str, measure: str) -> dict[str, float]:
        """By entry, for the entries that have the measure."""
        values = {entry: found[system].get(measure) for entry, found in self.entries.items()}
        return {entry: value for entry, value in values.items() if value is not None}

    def mean(self, system: str, measure: str) -> float:
        return fmean(self.of(system, measure).values())


def report(figures: Figures) -> Report:
    results = Results(figures)
    versions = {f"{s.split(',')[0].split()[-1]} {v}": None for s, v in results.versions.items()}
    sections = [
        "Held-out perplexity (lower is better; the best is bold, † marks one seed and ‡ two):",
        _perplexity_table(results),
        "sLDA rescales its alpha for inference. If each peer's is rescaled too, by the best factor"
        " from 0.5 to 2.8, sLDA's perplexity differs by"
        f" {_rescaled_gaps(results, results.default_peers)} from the best default peer's, and by"
        f" {_rescaled_gaps(results, [TUNED_LONG.name])} from that of {TUNED_LONG.name}.",
        _means_table(results),
        f"Versions: {', '.join(versions)}.",
    ]
    targets = [
        *_perplexity_targets(results),
        *_label_targets(results),
        *_coherence_targets(results),
        *_sparsity_targets(results),
    ]
    return Report("\n\n".join(sections), targets)


def _cells(values: list[float], best: float, style: str) -> list[str]:
    texts = [shown(value, style) for value in values]
    return [f"**{text}**" if text == shown(best, style) else text for text in texts]


def _perplexity_table(results: Results) -> str:
    rows = []
    for entry, found in results.entries.items():
        values = [found[system]["perplexity"] for system in results.systems]
        marks = [{1: "†", 2: "‡"}.get(found[system]["seeds"], "") for system in results.systems]
        cells = _cells(values, min(values), ",.0f")
        rows.append([entry, *map("".join, zip(cells, marks, strict=True))])
    return table(["", *results.systems], rows)


def _rescaled_gaps(results: Results, peers: list[str]) -> str:
    gaps = [
        value / min(results.of(peer, "rescaled_perplexity")[entry] for peer in peers) - 1
        for entry, value in results.of(ours.NAME, "perplexity").items()
    ]
    return span(gaps, "+.1%")


def _means_table(results: Results) -> str:
    rows = []
    for name in ("NPMI", "diversity", "NMI"):
        if results.of(ours.NAME, name.lower()):  # NMI needs a corpus with labels
            means = [results.mean(system, name.lower()) for system in results.systems]
            rows.append([name, *_cells(means, max(means), ".3f")])
    return table(["mean", *results.systems], rows)


def _perplexity_targets(results: Results) -> Iterator[Target]:
    contests = [
        ("perplexity", "below every peer at its defaults", ours.NAME, results.default_peers),
        (
            "tuned tomotopy",
            "below its 200-iteration perplexity at effort 1",
            ours.NAME,
            [TUNED_SHORT.name],
        ),
        (
            "tuned tomotopy",
            f"below its 1,000-iteration perplexity at effort {ours.RAISED_EFFORT}",
            ours.RAISED_NAME,
            [TUNED_LONG.name],
        ),
    ]
    for name, wanted, system, peers in contests:
        gaps = {
            entry: value / min(results.of(peer, "perplexity")[entry] for peer in peers) - 1
            for entry, value in results.of(system, "perplexity").items()
        }
        measured = span(gaps.values(), "+.1%") + (" against the best" if len(peers) > 1 else "")
        yield everywhere(name, wanted, measured, {entry: gap < 0 for entry, gap in gaps.items()})


def _label_targets(results: Results) -> Iterator[Target]:
    for measure, (floor, outcome) in LABEL_FLOORS.items():
        if results.of(ours.NAME, measure):
            share = results.mean(ours.NAME, measure)
            wanted = f"on bbc, {floor:.0%} of {outcome}"
            yield Target("word labels", wanted, f"{share:.1%}", share >= floor)
    shares = results.of(ours.NAME, "spike_share")
    in_range = {entry: 0.05 <= share <= 0.4 for entry, share in shares.items()}
    measured = span(shares.values(), ".1%")
    yield everywhere("word labels", "5-40% of known tokens are spike", measured, in_range)


def _coherence_targets(results: Results) -> Iterator[Target]:
    peers = [system for system in results.systems if system in results.versions]
    for name, measure in (("NPMI", "npmi"), ("diversity", "diversity")):
        mean = results.mean(ours.NAME, measure)
        ranked = sorted(((results.mean(peer, measure), peer) for peer in peers), reverse=True)
        ahead = [f"below {peer} ({value:.3f})" for value, peer in ranked if value > mean]
        behind = [f"the next is {peer} ({value:.3f})" for value, peer in ranked if value <= mean]
        measured = "; ".join([f"{mean:.3f}", *ahead, *behind[:1]])
        yield Target(name, "mean above each peer's", measured, not ahead)


def _sparsity_targets(results: Results) -> Iterator[Target]:
    def at(measure: str, n_topics: int) -> dict[str, float]:
        values = results.of(ours.NAME, measure)
        return {e: value for e, value in values.items() if results.n_topics[e] == n_topics}

    for n_topics, floor in MIN_SPARSITY.items():
        if found := at("sparsity", n_topics):
            met = {entry: value >= floor for entry, value in found.items()}
            wanted = f"at least {floor:.0%} at K={n_topics}"
            yield everywhere("sparsity", wanted, span(found.values(), ".1%"), met)
    if costs := at("memory_cost", 100):
        met = {entry: cost < MAX_MEMORY_COST for entry, cost in costs.items()}
        wanted = f"Eq 19 under {MAX_MEMORY_COST} at K=100"
        yield everywhere("sparsity", wanted, span(costs.values(), ".2f"), met)
