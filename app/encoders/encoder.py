"""Texts to vectors.

A text's vector has the same bits alone, in any batch and on any number of threads, because
nothing is padded and no sum is shared out: a batch runs on one thread.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter, methodcaller
from typing import Protocol

import numpy as np
from more_itertools import chunked, map_reduce
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from app.core.caller import stop_if_abandoned
from app.encoders.identity import INT8_WEIGHTS, TOKENIZER, EncoderFiles, Tokens
from app.encoders.int8.network import Int8Network
from app.encoders.tensors import read_safetensors

Vectors = NDArray[np.float32]

# The texts that are tokenized and grouped together, which bounds the memory.
_WINDOW_TEXTS = 8192
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": itemgetter(0),
    "max": methodcaller("max", axis=0),
    "mean": methodcaller("mean", axis=0),
}


class _Network(Protocol):
    def batches(self, texts: Iterable[Tokens]) -> Iterable[Sequence[Tokens]]: ...

    def run(self, batch: Sequence[Tokens]) -> list[Vectors]:
        """Tokens x dimensions, for each text."""


class Encoder:
    """A loaded sentence encoder. It is thread-safe."""

    def __init__(self, bundle: EncoderFiles) -> None:
        self.nbytes = sum(map(len, bundle.files.values()))
        self._recipe = bundle.recipe
        tokenizer = Tokenizer.from_str(bundle.files[TOKENIZER].decode())
        tokenizer.padding = None
        tokenizer.truncation = Truncation(bundle.recipe.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._network = _network(bundle)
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
                batches = list(self._network.batches(rows))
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

    def _run(self, batch: Sequence[Tokens]) -> Vectors:
        pooled = np.array([*map(_POOLINGS[self._recipe.pooling], self._network.run(batch))])
        lengths = np.sqrt(np.square(pooled).sum(axis=1, keepdims=True))
        return np.asarray(pooled / np.maximum(lengths, np.finfo(np.float32).tiny), np.float32)


def _network(bundle: EncoderFiles) -> _Network:
    if int8 := bundle.recipe.int8:
        return Int8Network(read_safetensors(bundle.files[INT8_WEIGHTS]), int8.head_width)
    from app.encoders.float32 import Float32Network  # ONNX Runtime is slow to import

    return Float32Network(bundle.files)
