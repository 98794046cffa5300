"""Texts to vectors, with ONNX Runtime.

A text's vector has the same bits alone, in any batch and on any number of threads, because
nothing is padded and no sum is shared out: a batch has texts of one length, and runs on one thread.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import numpy as np
from more_itertools import chunked, map_reduce
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from app.core.caller import stop_if_abandoned
from app.encoders.identity import GRAPH, TOKENIZER, WEIGHTS, EncoderFiles

# Its official builds report to Microsoft, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

Vectors = NDArray[np.float32]
Tokens = tuple[int, ...]

# Enough rows for the matrix products to reach full speed, and few enough to stay in the cache.
_BATCH_TOKENS = 512
# The texts that are tokenized and grouped together, which bounds the memory.
_WINDOW_TEXTS = 8192


class Encoder:
    """A loaded sentence encoder. It is thread-safe."""

    def __init__(self, bundle: EncoderFiles) -> None:
        self.nbytes = sum(map(len, bundle.files.values()))
        self._recipe = bundle.recipe
        tokenizer = Tokenizer.from_str(bundle.files[TOKENIZER].decode())
        tokenizer.padding = None
        tokenizer.truncation = Truncation(bundle.recipe.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._session = _session(bundle.files)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self.dimensions: int = self._run([self._tokens("")]).shape[1]

    def encode(
        self,
        texts: Sequence[str],
        n_threads: int = 1,
        report: Callable[[float], None] | None = None,
    ) -> Vectors:
        """Documents x dimensions, each row of unit length. `report` gets the share done."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        n_done = 0
        pool = ThreadPoolExecutor(n_threads, "encoder") if n_threads > 1 else None
        try:
            for window in chunked(enumerate(map(self._tokens, texts)), _WINDOW_TEXTS):
                rows = map_reduce(window, itemgetter(1), itemgetter(0))  # by distinct tokens
                batches = list(_batches(rows))
                results = pool.map(self._run, batches) if pool else map(self._run, batches)
                for batch, result in zip(batches, results, strict=True):
                    stop_if_abandoned()
                    for tokens, vector in zip(batch, result, strict=True):
                        vectors[rows[tokens]] = vector
                        n_done += len(rows[tokens])
                    if report:
                        report(n_done / len(texts))
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)
        return vectors

    def _tokens(self, text: str) -> Tokens:
        opening = text[: self._recipe.max_chars].encode(errors="ignore").decode()  # lone surrogates
        if self._recipe.lowercase:
            opening = opening.lower()
        # A "[SEP]" that someone wrote is text like any other.
        return tuple(self._tokenizer.encode(opening, encode_special_tokens=True).ids)

    def _run(self, batch: list[Tokens]) -> Vectors:
        ids = np.array(batch, np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        (states,) = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        pooled: Vectors
        if self._recipe.pooling == "cls":
            pooled = states[:, 0]
        elif self._recipe.pooling == "max":
            pooled = states.max(axis=1)
        else:
            pooled = states.mean(axis=1)
        lengths = np.sqrt(np.square(pooled).sum(axis=1, keepdims=True))
        return np.asarray(pooled / np.maximum(lengths, np.finfo(np.float32).tiny), np.float32)


def _batches(sequences: dict[Tokens, list[int]]) -> Iterator[list[Tokens]]:
    for length, group in map_reduce(sequences, len).items():
        yield from chunked(group, max(_BATCH_TOKENS // length, 1))


def _session(files: dict[str, bytes]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # so it has no pool to spin
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
    options.log_severity_level = 4  # errors are raised, and need no line on stderr as well
    if weights := files.get(WEIGHTS):
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    return onnxruntime.InferenceSession(files[GRAPH], options, ["CPUExecutionProvider"])
