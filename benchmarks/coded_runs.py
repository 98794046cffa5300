"""The tags that a real `slda serve` gives a coded set, at its defaults."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cache import Arrays, cached, digest, source_digest
from benchmarks.coded_sets import N_CODED_ROWS, N_FREE_TOPICS, CodedSet
from benchmarks.server import write_rows
from benchmarks.service import EMBEDDINGS, Service, code_version

FREE, NAMES, CODED = "free", "names", "coded"
TITLES = {FREE: "no labels", NAMES: "names only", CODED: f"{N_CODED_ROWS} coded rows"}

log = logging.getLogger("benchmarks")


def has_names(coded: CodedSet) -> bool:
    """Some sets know their codes by number only."""
    return not all(code[-1:].isdigit() for code in coded.codes)


class CodedRuns(Service):
    def run(self, coded: CodedSet, setting: str, system: str, seed: int) -> Arrays:
        """`probabilities`, 0 where there is no tag, `tones`, `evidence` and `spans` in JSON: rows
        x topics with no labels, and otherwise rows x codes."""
        version = digest(system, code_version(), source_digest("benchmarks/coded_runs.py"))
        key = f"service/{coded.key}-{setting}-{version}-{seed}"
        return cached(key, lambda: self.run_afresh(coded, setting, system, seed))

    def run_afresh(self, coded: CodedSet, setting: str, system: str, seed: int) -> Arrays:
        log.info("%s: %s, %s, seed %d", coded.name, TITLES[setting], system, seed)
        names = coded.plain_names
        requests: dict[str, dict[str, Any]] = {
            FREE: {"n_topics": N_FREE_TOPICS},
            NAMES: {"n_topics": len(names), "codebook": [{"name": name} for name in names]},
            CODED: {"n_topics": int(coded.truth[:N_CODED_ROWS].any(axis=0).sum())},
        }
        requests[CODED]["label_column"] = "codes"
        model_id = self.server.train(
            self.upload_coded(coded), embedding=EMBEDDINGS[system], seed=seed, **requests[setting]
        )
        model = self.server.get(f"/v1/models/{model_id}")
        if EMBEDDINGS[system] and not model["encoder"]:
            raise RuntimeError(f"The service used no encoder: {model['warnings']}")
        route = f"/v1/models/{model_id}/assignments"
        reply = self.server.client.get(route, params={"format": "jsonl"}).raise_for_status()
        shape = len(coded.rows), N_FREE_TOPICS if setting == FREE else len(names)
        probabilities, tones = np.zeros(shape), np.full(shape, "", "U8")
        evidence, spans = np.full(shape, "", object), np.full(shape, "", object)
        for row in map(json.loads, reply.content.splitlines()):
            for tag in row["slda_tags"]:
                at = int(row["id"]), tag["topic"] if setting == FREE else names.index(tag["name"])
                probabilities[at], tones[at] = max(tag["probability"], 1e-9), tag["sentiment"] or ""
                evidence[at] = ", ".join(tag["evidence"])
                spans[at] = json.dumps([[each["start"], each["end"]] for each in tag["spans"]])
        taken = np.array(model["tags_per_row"])
        found = {"probabilities": probabilities, "tones": tones, "evidence": evidence.astype(str)}
        return found | {"spans": spans.astype(str), "tags_per_row": taken}

    def upload_coded(self, coded: CodedSet) -> str:
        """Once, so that its vectors are stored once. Only the first rows show their codes."""
        if coded.key not in self._uploads:
            cells = ["; ".join(np.array(coded.plain_names)[has]) for has in coded.truth]
            rows = (
                {"id": str(n), "text": text, "metadata": {"codes": cells[n] * (n < N_CODED_ROWS)}}
                for n, text in enumerate(coded.texts)
            )
            with tempfile.TemporaryDirectory() as scratch:
                path = write_rows(Path(scratch, "coded.jsonl"), rows)
                self._uploads[coded.key] = self.server.upload(path)
        return self._uploads[coded.key]
