"""From a published BERT's weights to the arrays that the kernels read.

They are hashed, so each step gives the same bits on any machine: there is no sum of floats.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.encoders.int8.product import BLOCK, GROUP, MAX_PAIR, MAX_WEIGHTS, PANEL

Arrays = Mapping[str, NDArray[Any]]

# Each dense layer of the kernels, and the published ones that it joins.
DENSE = {
    "attend_in": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "attend_out": ["attention.output.dense"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
}
PARTS = ("weights", "totals", "steps", "biases")


def convert(published: Arrays) -> Arrays | None:
    """Return None unless they have a BERT's names, and sizes that the kernels can take."""
    names = (f"encoder.layer.{number}" for number in count())
    layers = list(takewhile(lambda name: f"{name}.output.dense.bias" in published, names))
    try:
        words, types, positions = (
            published[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "token_type", "position")
        )
        width, wide = words.shape[1], len(published["encoder.layer.0.intermediate.dense.bias"])
        if (
            width % BLOCK
            or wide % BLOCK
            or not all(np.isfinite(a).all() for a in published.values())
        ):
            return None
        shapes = (3 * width, width), (width, width), (wide, width), (width, wide)
        norms = [f"{layer}.{part}output" for layer in layers for part in ("attention.", "")]
        arrays = {
            "words": words.astype("<f2"),
            "positions": (positions.astype("<f4") + types[0]).reshape(-1, width),
            "norms": np.array(
                [
                    [published[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")]
                    for name in ("embeddings", *norms)
                ],
                "<f4",
            ).reshape(-1, 2, width),
        }
        for (name, joined), shape in zip(DENSE.items(), shapes, strict=True):
            rounded = []
            for layer in layers:
                matrix, biases = (
                    np.concatenate([published[f"{layer}.{each}.{part}"] for each in joined])
                    for part in ("weight", "bias")
                )
                parts = round_matrix(matrix.astype("<f4").reshape(shape))
                rounded.append((*parts, biases.astype("<f4").reshape(shape[0])))
            for part, stack in zip(PARTS, zip(*rounded, strict=True), strict=True):
                arrays[f"{name}.{part}"] = np.stack(stack)
    except (KeyError, ValueError):
        return None
    return arrays


def round_matrix(matrix: NDArray[np.float32]) -> tuple[NDArray[Any], ...]:
    """Scale each of results x inputs as far as the limits allow. Return the first three PARTS."""
    n_columns = len(matrix)
    halves = matrix.reshape(n_columns, -1, BLOCK // GROUP, 2, 2)
    steps = np.maximum(np.abs(matrix).max(axis=1), 1e-20) / np.float32(127)
    rounded = np.empty(halves.shape, np.int32)
    over = np.arange(n_columns)
    while len(over):
        rounded[over] = part = np.rint(halves[over] / steps[over, None, None, None, None])
        pairs = np.abs(part[..., 0] + part[..., 1]).max(axis=(1, 2, 3))
        squares = np.einsum("cbghi,cbghi->cbh", part, part).max(axis=(1, 2))  # whole, so exact
        excess = np.maximum(pairs / MAX_PAIR, np.sqrt(squares) / MAX_WEIGHTS)
        over, excess = over[excess > 1], excess[excess > 1]
        steps[over] *= np.maximum(excess, np.float32(1.005))
    weights = rounded.reshape(n_columns // PANEL, PANEL, -1, GROUP).swapaxes(1, 2)
    totals = np.einsum("cbghi->cbh", rounded).reshape(n_columns // PANEL, PANEL, -1, 2)
    return weights.astype("i1", "C"), totals.swapaxes(1, 2).astype("<i2", "C"), steps
