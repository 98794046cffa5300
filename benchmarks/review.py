"""A simulated analyst answers whether 100 tags are right: those that the review lists, or any."""

import json
import logging
from statistics import fmean

import numpy as np

from benchmarks.coded_runs import CodedRuns
from benchmarks.coded_sets import N_CODED_ROWS, CodedSet, Table, agreement
from benchmarks.context import Context
from benchmarks.report import Figures, Report, everywhere, span, table
from benchmarks.server import Server

PAGE = "labels.md"
SETS = ("restaurants", "parties")
N_ASKED = 100
ORDERS, STAGES = ("asked", "at random"), ("after the edit", "after a retraining")

log = logging.getLogger("benchmarks")


def measure(context: Context) -> Figures:
    with CodedRuns() as service:
        sets = map(CodedSet.read, context.coded(*SETS))
        return {s.name: _session(service.server, service.upload_coded(s), s) for s in sets}


def _session(server: Server, corpus_id: str, coded: CodedSet) -> Figures:
    """Mean kappa on the uncoded rows, with those that were asked about."""
    log.info("%s: the review", coded.name)
    model = server.train(corpus_id, None, embedding="auto", label_column="codes")
    route = f"/v1/models/{model}"
    numbers = {topic["name"]: topic["topic"] for topic in server.get(f"{route}/topics")["items"]}
    names = coded.plain_names

    def kappa(found: Table) -> float:
        return agreement(coded.truth[N_CODED_ROWS:], found[N_CODED_ROWS:])["kappa"]

    queue = server.get(f"{route}/documents", order="uncertain", limit=2 * N_ASKED)["items"]
    asked = [(int(r["id"]), names.index(r["tags"][-1]["name"])) for r in queue if r["tags"]]
    before = _tags(server, model, coded)
    tags = np.argwhere(before)
    anyhow = np.random.default_rng(0).permutation(tags[tags[:, 0] >= N_CODED_ROWS]).tolist()
    figures: Figures = {"before": kappa(before)}
    for order, questions in zip(ORDERS, (asked, anyhow), strict=True):
        answers: dict[tuple[str, int], list[str]] = {}
        for row, code in questions[:N_ASKED]:
            op = "tag" if coded.truth[row, code] else "untag"
            answers.setdefault((op, numbers[names[code]]), []).append(str(row))
        edits = [{"op": op, "topic": k, "document_ids": ids} for (op, k), ids in answers.items()]
        server.post(f"{route}/restore", {})  # each order branches from the trained model
        edited = server.post(f"{route}/edits", {"edits": edits})
        if edited["status"] != "succeeded":
            server.wait(edited["job_id"])
        retrained = server.train(corpus_id, None, embedding="auto", base_model_id=edited["id"])
        figures[order] = [kappa(_tags(server, each, coded)) for each in (edited["id"], retrained)]
    return figures


def _tags(server: Server, model: str, coded: CodedSet) -> Table:
    reply = server.client.get(f"/v1/models/{model}/assignments", params={"format": "jsonl"})
    rows = map(json.loads, reply.raise_for_status().content.splitlines())
    given = [{tag["name"] for tag in row["slda_tags"]} for row in rows]
    names = coded.plain_names
    return np.array([[name in some for name in names] for some in given])


def report(figures: Figures) -> Report:
    if not figures:
        return Report("No set has codes.")
    runs = figures.values()
    lines = [["before", *(f"{run['before']:.1f}" for run in runs)]]
    for at, stage in enumerate(STAGES):
        gains = ([run[order][at] - run["before"] for order in ORDERS] for run in runs)
        lines.append([stage, *("{:+.1f} / {:+.1f}".format(*pair) for pair in gains)])
    leads = {name: fmean(run["asked"]) - fmean(run["at random"]) for name, run in figures.items()}
    wanted = f"the {N_ASKED} tags asked about gain more than {N_ASKED} at random"
    met = {name: lead > 0 for name, lead in leads.items()}
    target = everywhere("review: several tags", wanted, span(leads.values(), "+.1f"), met)
    return Report(table(["mean kappa, asked / at random", *figures], lines), [target])
