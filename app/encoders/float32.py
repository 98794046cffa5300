"""An ONNX graph as it was published, run by ONNX Runtime."""

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from more_itertools import chunked, map_reduce
from numpy.typing import NDArray

from app.encoders.identity import GRAPH, WEIGHTS, Tokens

# Its official builds report to Microsoft, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

# Enough rows for the matrix products to reach full speed, and few enough to stay in the cache.
_BATCH_TOKENS = 512


class Float32Network:
    def __init__(self, files: dict[str, bytes]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # so it has no pool to spin
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.log_severity_level = 4  # errors are raised, and need no line on stderr as well
        if data := files.get(WEIGHTS):
            options.add_external_initializers_from_files_in_memory([WEIGHTS], [data], [len(data)])
        providers = ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(files[GRAPH], options, providers)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name

    def batches(self, texts: Iterable[Tokens]) -> Iterator[Sequence[Tokens]]:
        """Each has texts of one length, since padding would change their bits."""
        for length, group in map_reduce(texts, len).items():
            yield from chunked(group, max(_BATCH_TOKENS // length, 1))

    def run(self, batch: Sequence[Tokens]) -> list[NDArray[np.float32]]:
        ids = np.array(batch, np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        (states,) = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        return list(states)
