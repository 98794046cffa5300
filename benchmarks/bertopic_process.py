"""BERTopic as a program, for an environment of its own: it needs an older `tokenizers` than ours.

Each line of input names a task. Its arguments, and then its results, are files in one folder.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def encode(texts: list[str]) -> dict[str, Any]:
    return {"vectors": SentenceTransformer(ENCODER, device="cpu").encode(texts)}


def tuned(texts: list[str], vectors: Any, n_topics: Any, seed: Any) -> dict[str, Any]:
    """UMAP has no seed, as in BERTopic's defaults: a seed would confine it to one core."""
    model = BERTopic(hdbscan_model=KMeans(int(n_topics), n_init=10, random_state=int(seed)))
    topics, _ = model.fit_transform(texts, vectors)
    return {"topics": topics, "reduced": model.umap_model.embedding_}


def default(texts: list[str], reduced: Any) -> dict[str, Any]:
    """The defaults begin with the same UMAP as `tuned`, so they take up its result."""
    topics, _ = BERTopic(umap_model=BaseDimensionalityReduction()).fit_transform(texts, reduced)
    return {"topics": topics}


def main(folder: Path) -> None:
    tasks: dict[str, Any] = {task.__name__: task for task in (encode, tuned, default)}
    replies, sys.stdout = sys.stdout, sys.stderr  # what a library prints is no reply
    for line in sys.stdin:
        texts = json.loads((folder / "texts.json").read_text())
        with np.load(folder / "arguments.npz") as arguments:
            np.savez(folder / "results.npz", **tasks[line.strip()](texts, **arguments))
        print("done", file=replies, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
