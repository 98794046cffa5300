"""An encoder that runs on a cluster's workers, which get its files from the job."""

from collections.abc import Sequence
from functools import partial
from operator import methodcaller
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from more_itertools import constrained_batches

from app.core.context import Context
from app.encoders.identity import EncoderFiles, EncoderId
from app.encoders.store import stored_files
from app.jobs.cluster import Cluster
from app.jobs.queue import Report
from app.models.analyzer import Vectors

if TYPE_CHECKING:
    from app.encoders.encoder import Encoder

_TASK_CHARS = 30_000  # under a second's work, and many times what it costs to send


class RemoteEncoder:
    def __init__(self, context: Context, id: EncoderId, cluster: Cluster) -> None:
        self._context, self._id, self._cluster = context, id, cluster
        self._load: partial[Encoder] | None = None
        self._lock = Lock()

    def encode(
        self, texts: Sequence[str], n_threads: int = 1, report: Report | None = None
    ) -> Vectors:
        """Each task takes one thread, whatever `n_threads` is."""
        with self._lock:
            load = self._load = self._load or partial(_load, stored_files(self._context, self._id))
        # The encoder is quickest on texts of one length.
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        shares = constrained_batches(
            order, _TASK_CHARS, get_len=lambda at: len(texts[at]), strict=False
        )
        tasks = [
            (share, self._cluster.submit(load, methodcaller("encode", [texts[at] for at in share])))
            for share in shares
        ]
        vectors = np.empty((len(texts), self._id.dimensions), np.float32)
        for n_done, (share, task) in enumerate(tasks, 1):
            vectors[list(share)] = task.result()
            if report:
                report(n_done / len(tasks))
        return vectors


def _load(files: EncoderFiles) -> "Encoder":
    from app.encoders.encoder import Encoder

    return Encoder(files)
