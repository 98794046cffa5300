"""BERT's layers. Only attention looks beyond one token, and it stays within the token's text."""

from typing import Any

import numpy as np

from app.encoders.int8.lanes import (
    LANES,
    first,
    larger,
    load,
    smaller,
    spread,
    spread_at,
    store,
    swapped,
)
from app.encoders.int8.product import (
    BLOCK,
    COLUMNS,
    MAX_INPUTS,
    ROWS,
    multiply_tile,
    store_rounded,
)
from slda_engine.service import helper, kernel

# Rounding lengthens half a block by at most 4.
_INPUT_LENGTH = MAX_INPUTS - 4.5
_EPSILON = 1e-12


@kernel
def run_layers(states: Any, starts: Any, head_width: int, weights: Any, scratch: Any) -> None:
    """Turns embeddings into the last layer's states, in place.

    Text i has the rows from starts[i] to starts[i + 1], and ROWS spare rows follow the last.
    """
    norms, attend_in, attend_out, widen, narrow = weights
    mixed, wide = scratch[:2]
    n_rows, width = starts[-1], states.shape[1]
    _add_and_norm(states, mixed, n_rows, width, norms, np.intp(0))
    for layer in range(len(norms) // 2):
        _dense(states, n_rows, attend_in, layer, wide, scratch)
        for text in range(len(starts) - 1):
            start, end = starts[text], starts[text + 1]
            for head in range(0, width, head_width):
                _attend(start, end - start, width, head, head_width, scratch)
        _dense(mixed, n_rows, attend_out, layer, wide, scratch)
        _add_and_norm(states, wide, n_rows, width, norms, 2 * layer + 1)
        _dense(states, n_rows, widen, layer, wide, scratch)
        for at in range(0, n_rows * widen[3].shape[1], LANES):
            store(wide, at, _gelu(load(wide, at)))
        _dense(wide, n_rows, narrow, layer, mixed, scratch)
        _add_and_norm(states, mixed, n_rows, width, norms, 2 * layer + 2)


@helper
def _dense(source: Any, n_rows: int, dense: Any, layer: int, target: Any, scratch: Any) -> None:
    weights, totals, weight_steps, biases = dense
    inputs, steps = scratch[2:4]
    n_columns = biases.shape[1]
    depth = weights.size // biases.size
    for block in range(n_rows * depth // BLOCK):
        steps[block] = round_block(source, block * BLOCK, inputs)
    arrays = inputs, steps, weights, totals, weight_steps, biases, target
    for column in range(0, n_columns, COLUMNS):
        at = layer * n_columns + column
        for row in range(0, n_rows, ROWS):
            left, right = row * depth, at * depth
            places = (
                left,
                left // BLOCK,
                right,
                2 * right // BLOCK,
                at,
                at,
                row * n_columns + column,
            )
            multiply_tile(arrays, places, depth, n_columns)


@helper
def round_block(source: Any, start: int, target: Any) -> Any:
    """Scales a block as far as the limits allow, and returns what a step of 1 then stands for."""
    top = sums = spread(0)
    for at in range(start, start + BLOCK, LANES):
        square = load(source, at) * load(source, at)
        top, sums = larger(top, square), sums + square
    sums = sums + swapped(sums, 8)
    sums = sums + swapped(sums, 4)
    sums = sums + swapped(sums, 1)  # Each lane now has the sum of its half.
    top = larger(top * 127.0**-2, sums * _INPUT_LENGTH**-2)
    top = larger(top, swapped(top, 8))
    top = larger(top, swapped(top, 4))
    top = larger(top, swapped(top, 2))
    step = np.sqrt(first(larger(larger(top, swapped(top, 1)), 1e-30)))
    scale = spread(np.float32(1) / step)
    for at in range(start, start + BLOCK, LANES):
        store_rounded(target, at, load(source, at) * scale)
    return step


@helper
def _add_and_norm(states: Any, other: Any, n_rows: int, width: int, norms: Any, which: Any) -> None:
    for start in range(0, n_rows * width, width):
        sums = squares = spread(0)
        for at in range(start, start + width, LANES):
            value = load(states, at) + load(other, at)
            store(states, at, value)
            sums = sums + value
        mean = _total(sums) / width
        for at in range(start, start + width, LANES):
            value = load(states, at) - mean
            squares = squares + value * value
        scale = spread(1) / np.sqrt(first(_total(squares) / width + _EPSILON))
        for at in range(0, width, LANES):
            gain, bias = (
                load(norms, 2 * which * width + at),
                load(norms, (2 * which + 1) * width + at),
            )
            store(states, start + at, (load(states, start + at) - mean) * scale * gain + bias)


@helper
def _attend(row: int, length: int, width: int, head: int, head_width: int, scratch: Any) -> None:
    """One head of one text, with a query in each lane."""
    mixed, projected, _, _, turned, scores = scratch
    stride = 3 * width  # A token has its query, its key and its value.
    queries = row * stride + head
    for start in range(0, length, LANES):
        count = min(LANES, length - start)
        for lane in range(count):
            for at in range(head_width):
                source = np.uintp(queries + (start + lane) * stride + at)
                turned[np.uintp(at * LANES + lane)] = projected[source]
        _combine(projected, queries + width, (length, stride), (head_width, 1), turned, scores)
        top, total = load(scores, 0), spread(0)
        for at in range(0, length * LANES, LANES):
            top = larger(top, load(scores, at))
        for at in range(0, length * LANES, LANES):
            share = _exp(load(scores, at) - top)
            store(scores, at, share)
            total = total + share
        _combine(projected, queries + 2 * width, (head_width, 1), (length, stride), scores, turned)
        scale = spread(1) / total
        for at in range(0, head_width * LANES, LANES):
            store(turned, at, load(turned, at) * scale)
        for lane in range(count):
            for at in range(head_width):
                target = np.uintp((row + start + lane) * width + head + at)
                mixed[target] = turned[np.uintp(at * LANES + lane)]


@helper
def _combine(matrix: Any, start: int, outer: Any, inner: Any, source: Any, target: Any) -> None:
    """target[i] = sum of matrix[i, j] source[j], for four i at once. An axis is (size, stride)."""
    stride = outer[1]
    for i in range(0, outer[0], 4):
        a = b = c = d = spread(0)
        for j in range(inner[0]):
            value, at = load(source, j * LANES), start + i * stride + j * inner[1]
            a = a + value * spread_at(matrix, at)
            b = b + value * spread_at(matrix, at + stride)
            c = c + value * spread_at(matrix, at + 2 * stride)
            d = d + value * spread_at(matrix, at + 3 * stride)
        store(target, i * LANES, a)
        store(target, (i + 1) * LANES, b)
        store(target, (i + 2) * LANES, c)
        store(target, (i + 3) * LANES, d)


@helper
def _total(value: Any) -> Any:
    value = value + swapped(value, 8)
    value = value + swapped(value, 4)
    value = value + swapped(value, 2)
    return value + swapped(value, 1)


@helper
def _exp(x: Any) -> Any:
    """For x <= 0, to within 1e-5: Taylor's series at x / 32, squared five times."""
    x = larger(x, -24) * (1 / 32)
    x = (((x * (1 / 24) + 1 / 6) * x + 0.5) * x + 1) * x + 1
    for _ in range(5):
        x = x * x
    return x


@helper
def _gelu(x: Any) -> Any:
    """To within 0.0003. The polynomial is fitted to the fourth root of the normal's tail."""
    size = smaller(larger(x, x * -1), 4.5)
    root = (
        ((size * -0.0013308 + 0.0211885) * size - 0.0715331) * size - 0.1562031
    ) * size + 0.8388949
    square = root * root
    return larger(x, 0) - size * (square * square)
