"""What a model of several tags gains from corrected tags, on rows that nobody looked at."""

import json
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.coded_runs import CODED, FREE, TITLES, CodedRuns
from benchmarks.coded_sets import N_CODED_ROWS, N_FREE_TOPICS, CodedSet, Table, kappas
from benchmarks.context import Context
from benchmarks.report import Figures, Report, table
from benchmarks.server import Server
from benchmarks.service import EMBEDDINGS

PAGE = "editing.md"
N_CORRECTIONS = 50, 200
_LEAST_KAPPA = 0.05  # of a topic that stands for a code


def measure(context: Context) -> Figures:
    with CodedRuns() as service:
        return {
            f"{coded.name}, {TITLES[setting]},{system.partition(',')[2]}": [
                _corrected(service, coded, setting, system, seed) for seed in range(context.n_seeds)
            ]
            for coded in map(CodedSet.read, context.coded("hotels", "patients"))
            for setting in (FREE, CODED)
            for system in EMBEDDINGS
        }


def _corrected(
    service: CodedRuns, coded: CodedSet, setting: str, system: str, seed: int
) -> list[float]:
    """The mean kappa at first, and after each number of corrections."""
    server, asked = service.server, dict[str, Any](n_topics=N_FREE_TOPICS)
    if setting == CODED:
        asked = {"n_topics": None, "label_column": "codes"}
    asked |= {"embedding": EMBEDDINGS[system], "tags_per_row": "several"}
    model_id = server.train(service.upload_coded(coded), seed=seed, **asked)
    n_topics = server.get(f"/v1/models/{model_id}")["n_topics"]
    found = _tags(server, model_id, (len(coded.rows), n_topics))
    rows = np.arange(N_CODED_ROWS, len(found))
    read, scored = np.random.default_rng(seed).permutation(rows[::2]), rows[1::2]

    # The person first merges the topics that stand for one code.
    known = np.delete(np.arange(len(found)), scored)
    likeness = kappas(coded.truth[known], found[known])
    stands_for = (likeness == likeness.max(axis=0)) & (likeness > _LEAST_KAPPA)
    groups = [np.flatnonzero(each).tolist() for each in stands_for if each.any()]
    if merges := [{"op": "merge", "topics": group} for group in groups if len(group) > 1]:
        model_id = _edited(server, model_id, merges)
    truth, topics = coded.truth[:, stands_for.any(axis=1)], [group[0] for group in groups]
    tags = _tags(server, model_id, found.shape)[:, topics]
    figures, n_made = [kappas(truth[scored], tags[scored])], 0
    for n_corrections in N_CORRECTIONS:
        wrong = np.argwhere(tags[read] != truth[read])[: n_corrections - n_made]
        edits = [
            {
                "op": "tag" if truth[read[at], code] else "untag",
                "topic": topics[code],
                "document_ids": [str(read[at])],
            }
            for at, code in wrong
        ]
        model_id, n_made = _edited(server, model_id, edits), n_corrections
        tags = _tags(server, model_id, found.shape)[:, topics]
        figures.append(kappas(truth[scored], tags[scored]))
    return [100 * float(each.diagonal().mean()) for each in figures]


def _edited(server: Server, model_id: str, edits: list[dict[str, Any]]) -> str:
    model = server.post(f"/v1/models/{model_id}/edits", {"edits": edits})
    server.wait(model["job_id"])
    return str(model["id"])


def _tags(server: Server, model_id: str, shape: tuple[int, ...]) -> Table:
    reply = server.client.get(f"/v1/models/{model_id}/assignments", params={"format": "jsonl"})
    found = np.zeros(shape, np.bool_)
    for row in map(json.loads, reply.raise_for_status().content.splitlines()):
        found[int(row["id"]), [tag["topic"] for tag in row["slda_tags"]]] = True
    return found


def report(figures: Figures) -> Report:
    rows = [
        [name, *(f"{fmean(each):.1f}" for each in zip(*runs, strict=True)), str(len(runs))]
        for name, runs in figures.items()
    ]
    titles = ["mean kappa × 100", "at first", *(f"{n} corrections" for n in N_CORRECTIONS), "seeds"]
    return Report(table(titles, rows), [])
