"""How many texts on another subject are `off_topic`, and how many of the model's own subject."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.coded_sets import N_CODED_ROWS, N_FREE_TOPICS, CodedSet
from benchmarks.context import Context
from benchmarks.labelled import Labelled, labelled_corpora
from benchmarks.report import Figures, Report, Target, everywhere, span, table
from benchmarks.server import Server, write_rows
from benchmarks.service import EMBEDDINGS, Service

PAGE = "spike.md"
LEFT_OUT = "its left-out labels"
# Each corpus, and those whose texts are off its subject.
OF_ONE_IDEA = {
    "banking77-test": ("stackoverflow",),
    "stackoverflow": ("banking77-test",),
    "agnews": ("stackoverflow",),
}
OF_SEVERAL = {
    "restaurants": ("hotels", "patients"),
    "hotels": ("restaurants", "patients"),
    "patients": ("restaurants", "parties"),
}
_MOST_ROWS, _MOST_ASKED, _AT_ONCE = 2500, 400, 100
_LEAST_CAUGHT, _MOST_LOST = 70, 5


class Case(NamedTuple):
    name: str
    texts: list[str]
    labels: list[str]  # the cells of a model from labels, most of them blank
    n_topics: int  # of a model without labels
    tags_per_row: str
    unseen: list[str]  # on its subject
    foreign: dict[str, list[str]]


def cases(context: Context) -> Iterator[Case]:
    corpora = {corpus.name: corpus for corpus in labelled_corpora(context, [*OF_ONE_IDEA])}
    for name, corpus in corpora.items():
        others = {n: corpora[n].texts for n in OF_ONE_IDEA.get(name, ()) if n in corpora}
        yield _of_one_idea(corpus, others)
    sets = [CodedSet.read(path) for path in context.coded(*OF_SEVERAL, "parties")]
    for coded in sets:
        if others := {s.name: s.texts for s in sets if s.name in OF_SEVERAL.get(coded.name, ())}:
            yield _of_several(coded, others)


def _of_one_idea(corpus: Labelled, others: dict[str, list[str]]) -> Case:
    left_out = random.Random(0).sample(range(corpus.n_labels), max(corpus.n_labels // 5, 1))
    rows = list(zip(corpus.texts, corpus.labels.tolist(), strict=True))
    kept = [(text, corpus.names[label]) for text, label in rows if label not in left_out]
    own, unseen = _split(kept[:_MOST_ROWS])
    return Case(
        corpus.name,
        [text for text, _ in own],
        [label * (row % 4 == 0) for row, (_, label) in enumerate(own)],
        corpus.n_labels - len(left_out),
        "one",
        [text for text, _ in unseen],
        {LEFT_OUT: [text for text, label in rows if label in left_out], **others},
    )


def _of_several(coded: CodedSet, others: dict[str, list[str]]) -> Case:
    own, unseen = _split(coded.texts)
    cells = ["; ".join(compress(coded.plain_names, has)) for has in coded.truth[:N_CODED_ROWS]]
    labels = (cells + [""] * len(own))[: len(own)]
    return Case(coded.name, own, labels, N_FREE_TOPICS, "several", unseen, others)


def _split(rows: list[Any]) -> tuple[list[Any], list[Any]]:
    n_unseen = min(len(rows) // 4, _MOST_ASKED)
    return rows[:-n_unseen], rows[-n_unseen:]


def models(server: Server, case: Case) -> Iterator[tuple[str, str, str]]:
    """The system, the kind of model and its id."""
    cells = zip(case.texts, case.labels, strict=True)
    rows = ({"text": text, "metadata": {"codes": cell}} for text, cell in cells)
    with tempfile.TemporaryDirectory() as scratch:
        corpus_id = server.upload(write_rows(Path(scratch, "rows.jsonl"), rows))
    n_labels = len({label for cell in case.labels if cell for label in cell.split("; ")})
    kinds: dict[str, dict[str, Any]] = {
        "free": {"n_topics": case.n_topics},
        "from labels": {"n_topics": n_labels, "label_column": "codes"},
    }
    for system, embedding in EMBEDDINGS.items():
        for kind, settings in kinds.items():
            asked = {"embedding": embedding, "tags_per_row": case.tags_per_row, **settings}
            yield system, kind, server.train(corpus_id, **asked)


def measure(context: Context) -> Figures:
    """By corpus, the % of each kind of text that gets no tag for want of a subject."""
    figures: Figures = {}
    with Service() as service:
        for case in cases(context):
            for system, kind, model_id in models(service.server, case):
                untagged = partial(_untagged, service.server, model_id)
                figures.setdefault(case.name, []).append(
                    {
                        "system": system,
                        "kind": kind,
                        "own": untagged(case.texts),
                        "unseen": untagged(case.unseen),
                        "foreign": {n: untagged(t[:_MOST_ASKED]) for n, t in case.foreign.items()},
                    }
                )
    return figures


def _untagged(server: Server, model_id: str, texts: Sequence[str]) -> float:
    statuses = []
    for start in range(0, len(texts), _AT_ONCE):
        body = {"documents": texts[start : start + _AT_ONCE], "top_n": 1}
        results = server.post(f"/v1/models/{model_id}/infer", body)["results"]
        statuses += [result["status"] for result in results]
    return 100 * fmean(status != "ok" for status in statuses)


def report(figures: Figures) -> Report:
    kinds = [(system, kind) for system in reversed(EMBEDDINGS) for kind in ("free", "from labels")]
    rows = []
    for name, runs in figures.items():
        runs = sorted(runs, key=lambda run: kinds.index((run["system"], run["kind"])))
        for key, title in {"own": "*its own rows*", "unseen": "*new rows like them*"}.items():
            rows.append([name * (key == "own"), title, *(f"{run[key]:.1f}" for run in runs)])
        for other in runs[0]["foreign"]:
            rows.append(["", other, *(f"{run['foreign'][other]:.0f}" for run in runs)])
    header = ["model of", "% of", *(f"{s.removeprefix('sLDA, ')}, {kind}" for s, kind in kinds)]
    targets = []
    for system in reversed(EMBEDDINGS):
        runs = [(n, run) for n, some in figures.items() for run in some if run["system"] == system]
        caught = {
            f"{other} against {name}, {run['kind']}": share
            for name, run in runs
            for other, share in run["foreign"].items()
        }
        lost = {f"{name}, {run['kind']}": run["unseen"] for name, run in runs}
        n_met = sum(share >= _LEAST_CAUGHT for share in caught.values())
        title = f"`off_topic`: {system}"
        targets += [
            Target(
                title,
                f"catches {_LEAST_CAUGHT}% of texts on other subjects",
                f"{span(caught.values(), '.0f')}%; met in {n_met} of {len(caught)} cases",
                n_met == len(caught),
            ),
            everywhere(
                title,
                f"loses at most {_MOST_LOST}% of new texts on its own",
                f"{span(lost.values(), '.1f')}%",
                {name: share <= _MOST_LOST for name, share in lost.items()},
            ),
        ]
    return Report(table(header, rows), targets)
