"""Several tags on a row against people's codes, through the service and beside its peers."""

from statistics import fmean

import numpy as np

from benchmarks.bertopic_peers import Peers
from benchmarks.cache import Arrays
from benchmarks.coded_peers import peer_tags
from benchmarks.coded_runs import CODED, FREE, NAMES, TITLES, CodedRuns, has_names
from benchmarks.coded_sets import FIRST_ROWS, N_CODED_ROWS, CodedSet, Table, agreement, as_codes
from benchmarks.context import Context
from benchmarks.labelled import CORPORA, Labelled, labelled_corpora
from benchmarks.report import Figures, Report, Target, everywhere, shown, span, table
from benchmarks.service import WITH_ENCODER, WORDS_ONLY

FLOORS = {
    FREE: {"restaurants": 22, "hotels": 24, "patients": 26, "parties": 30},
    NAMES: {"restaurants": 28, "hotels": 23, "patients": 33},
    CODED: {"restaurants": 54, "hotels": 39, "patients": 42, "parties": 48},
}
_PEERS = {
    FREE: "BERTopic on sentences",
    NAMES: "The nearest name to each sentence",
    CODED: "A logistic regression for each code",
}
_TEXTS = {
    "restaurants": "restaurant reviews",
    "hotels": "hotel reviews",
    "patients": "patients' comments",
    "parties": "voters' answers",
}
_SURE, _MOST_SHARE_ERROR, _MOST_SECOND_TAGS = 0.9, 2, 8
_MEASURES = {
    "micro_f1": ("micro-F1", ".0f"),
    "tags_per_row": ("tags a row", ".1f"),
    "share_error": ("a share's error, points", ".1f"),
    "sure_right": (f"% right, of tags at {_SURE} or more", ".0f"),
    "sure_share": (f"% of tags at {_SURE} or more", ".0f"),
}


def measure(context: Context) -> Figures:
    """A coded set has `runs`, by setting and system. A corpus of one idea has `second_tags`."""
    figures = {}
    with CodedRuns() as service:
        for path in context.coded(*FIRST_ROWS):
            coded = CodedSet.read(path)
            figures[coded.name] = _several(context, service, coded)
        if context.wants_one_idea:
            for corpus in labelled_corpora(context, CORPORA):
                figures[corpus.name] = _one_idea(context, service, corpus)
    return figures


def _several(context: Context, service: CodedRuns, coded: CodedSet) -> Figures:
    runs: Figures = {}
    for setting in (FREE, NAMES, CODED) if has_names(coded) else (FREE, CODED):
        for system, option in ((WITH_ENCODER, setting), (WORDS_ONLY, "words")):
            if context.wants(option):
                runs.setdefault(setting, {})[system] = [
                    _our_scores(coded, setting, service.run(coded, setting, system, seed))
                    for seed in range(context.n_seeds)
                ]
    if context.wants("peers"):
        with Peers() as peers:
            for setting, system, found in peer_tags(peers, coded):
                runs.setdefault(setting, {})[system] = [scores(coded, setting, found)]
    per_row = float(coded.truth.sum(axis=1).mean())
    return {"rows": len(coded.rows), "codes": len(coded.codes), "per_row": per_row, "runs": runs}


def scores(coded: CodedSet, setting: str, found: Table) -> Figures:
    if setting == FREE:
        figures = agreement(coded.truth, as_codes(coded.truth, found))
        return figures | {"tags_per_row": float(found.sum(axis=1).mean())}
    first = N_CODED_ROWS if setting == CODED else 0
    return agreement(coded.truth[first:], found[first:])


def _our_scores(coded: CodedSet, setting: str, run: Arrays) -> Figures:
    figures = scores(coded, setting, run["probabilities"] > 0) | {"took": str(run["tags_per_row"])}
    probabilities = run["probabilities"][N_CODED_ROWS:]
    if setting == CODED and (is_sure := probabilities >= _SURE).any():
        figures["sure_right"] = 100 * float(coded.truth[N_CODED_ROWS:][is_sure].mean())
        figures["sure_share"] = 100 * float(is_sure.sum() / np.count_nonzero(probabilities))
    return figures


def _one_idea(context: Context, service: CodedRuns, corpus: Labelled) -> Figures:
    runs = service.cached_tags(corpus, context.n_seeds)
    return {
        "second_tags": fmean(100 * (run["n_tags"] > 1).mean() for run in runs),
        "took": " or ".join(sorted({str(run["tags_per_row"]) for run in runs})),
    }


def _means(sets: Figures, setting: str, system: str, measure: str) -> dict[str, float]:
    """By set, for those that have the figure."""
    runs = {name: entry["runs"].get(setting, {}).get(system, ()) for name, entry in sets.items()}
    values = {name: [run[measure] for run in some if measure in run] for name, some in runs.items()}
    return {name: fmean(some) for name, some in values.items() if some}


def report(figures: Figures) -> Report:
    sets = {name: entry for name, entry in figures.items() if "runs" in entry}
    one_idea = {name: entry for name, entry in figures.items() if name not in sets}
    parts = _tables(sets) if sets else ["No set has codes."]
    if one_idea:
        rows = [
            ['`"auto"` took', *(entry["took"] for entry in one_idea.values())],
            [
                "% of rows with a second tag",
                *(f"{e['second_tags']:.1f}" for e in one_idea.values()),
            ],
        ]
        parts.append(table(["corpora of one idea", *one_idea], rows))
    return Report("\n\n".join(parts), _targets(sets, one_idea), _headline(sets))


def _headline(sets: Figures) -> str:
    """Each peer shows the best of its variants on each set."""
    rows = []
    for setting, peer in _PEERS.items():
        systems = {system for entry in sets.values() for system in entry["runs"].get(setting, ())}
        theirs = [_means(sets, setting, s, "kappa") for s in systems - {WITH_ENCODER, WORDS_ONLY}]
        ours = _means(sets, setting, WITH_ENCODER, "kappa")
        cells = (shown(ours.get(name), ".0f") for name in sets)
        rows.append([f"**slda, {TITLES[setting]}**", *cells])
        best = (max((m[name] for m in theirs if name in m), default=None) for name in sets)
        rows.append([peer, *(shown(kappa, ".0f") for kappa in best)])
    header = ["agreement with people's codes (kappa × 100)", *(_TEXTS.get(n, n) for n in sets)]
    return table(header, rows)


def _tables(sets: Figures) -> list[str]:
    def cells(setting: str, system: str, measure: str, style: str) -> list[str]:
        means = _means(sets, setting, system, measure)
        return [shown(means.get(name), style) for name in sets]

    kappas, others = [], []
    for setting, title in TITLES.items():
        runs = [entry["runs"].get(setting, {}) for entry in sets.values()]
        for system in dict.fromkeys(system for some in runs for system in some):
            kappas.append([f"{title}: {system}", *cells(setting, system, "kappa", ".1f")])
        for measure, (name, style) in _MEASURES.items():
            if any(values := cells(setting, WITH_ENCODER, measure, style)):
                others.append([f"{title}: {name}", *values])
        took = [" or ".join(sorted({r["took"] for r in s.get(WITH_ENCODER, ())})) for s in runs]
        if setting == FREE and any(took):
            others.append([f'{title}: `"auto"` took', *took])
    people = [f"{e['rows']:,} / {e['codes']} / {e['per_row']:.1f}" for e in sets.values()]
    n_seeds = max(len(r) for e in sets.values() for s in e["runs"].values() for r in s.values())
    return [
        f"sLDA's figures are means over seeds ({n_seeds}), and a peer's are from one run.",
        table(["mean kappa, times 100", *sets], kappas),
        table([WITH_ENCODER, *sets], [["rows / codes / people's codes a row", *people], *others]),
    ]


def _targets(sets: Figures, one_idea: Figures) -> list[Target]:
    targets = [
        Target(f"kappa: {TITLES[setting]}", f"at least {floor} on {name}", f"{v:.1f}", v >= floor)
        for setting, floors in FLOORS.items()
        for name, v in _means(sets, setting, WITH_ENCODER, "kappa").items()
        if (floor := floors.get(name))
    ]
    if errors := _means(sets, CODED, WITH_ENCODER, "share_error"):
        name, wanted = f"tags: {TITLES[CODED]}", f"shares within {_MOST_SHARE_ERROR} points"
        met = {each: error <= _MOST_SHARE_ERROR for each, error in errors.items()}
        targets.append(everywhere(name, wanted, span(errors.values(), ".1f"), met))
        right = _means(sets, CODED, WITH_ENCODER, "sure_right")
        measured = f"{span(right.values(), '.1f')}%" if right else "no such tag"
        met = {each: right.get(each, 0) >= 100 * _SURE for each in errors}
        targets.append(everywhere(name, f"{_SURE:.0%} right at {_SURE} or more", measured, met))
    if seconds := {name: entry["second_tags"] for name, entry in one_idea.items()}:
        met = {name: share <= _MOST_SECOND_TAGS for name, share in seconds.items()}
        wanted = f"a second tag on at most {_MOST_SECOND_TAGS}% of rows"
        measured = f"{span(seconds.values(), '.1f')}%"
        targets.append(everywhere("tags: corpora of one idea", wanted, measured, met))
    return targets
