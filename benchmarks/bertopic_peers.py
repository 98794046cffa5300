"""BERTopic, at its defaults and tuned, and k-means, all on one encoding of a corpus."""

import json
import logging
import subprocess
import tempfile
import tomllib
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.cache import ROOT, Arrays, cached, digest, source_digest
from benchmarks.labelled import Labelled

DEFAULT, TUNED, K_MEANS = "BERTopic", "tuned BERTopic", "k-means"
PYTHON = ROOT / ".venv/bertopic/bin/python"

log = logging.getLogger("benchmarks")


def peer_key(corpus: Labelled, result: str) -> str:
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    version = digest(*groups["bertopic"], source_digest("benchmarks/bertopic_process.py"))
    return f"bertopic/{corpus.key}-{version}-{result}"


class Peers(ExitStack):
    """One process serves every task, and starts only if some result is not cached."""

    @cached_property
    def _folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _process(self) -> subprocess.Popen[str]:
        if not PYTHON.exists():
            raise RuntimeError("BERTopic is not installed: run `make bench`, which installs it.")
        command = [str(PYTHON), "-m", "benchmarks.bertopic_process", str(self._folder)]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def run(self, task: str, texts: list[str], **arguments: Any) -> Arrays:
        """A function of `bertopic_process`, never from the cache."""
        log.info("BERTopic, %s: %d texts", task, len(texts))
        (self._folder / "texts.json").write_text(json.dumps(texts))
        np.savez(self._folder / "arguments.npz", **arguments)
        assert self._process.stdin and self._process.stdout
        print(task, file=self._process.stdin, flush=True)
        if not self._process.stdout.readline():
            raise RuntimeError(f"BERTopic failed at `{task}`; its error is above.")
        with np.load(self._folder / "results.npz") as results:
            return dict(results)

    def tags(self, corpus: Labelled, system: str, seed: int) -> Arrays:
        def vectors() -> Any:
            key = peer_key(corpus, "vectors")
            return cached(key, lambda: self.run("encode", corpus.texts))["vectors"]

        def compute() -> Arrays:
            n_topics, texts = corpus.n_labels, corpus.texts
            if system == TUNED:
                return self.run("tuned", texts, vectors=vectors(), n_topics=n_topics, seed=seed)
            if system == DEFAULT:
                return self.run("default", texts, reduced=self.tags(corpus, TUNED, seed)["reduced"])
            return {"topics": KMeans(n_topics, n_init=10, random_state=seed).fit_predict(vectors())}

        return cached(peer_key(corpus, f"{system}-{seed}"), compute)
