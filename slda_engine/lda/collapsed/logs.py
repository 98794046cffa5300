"""Logarithms as 16-bit integers, so that one vector instruction weighs 32 topics.

Integer sums are also exact in any order, which makes the model independent of the back end, the
threads and the machines that shared the work.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Logs = NDArray[np.int16]

STEPS = 256  # in a doubling: steps of 0.3%, and a draw's terms still add up within 16 bits
NOISE_OFFSETS = 2**18  # blocks seldom read the same noise, and its half a megabyte stays in cache
_DRAWS_STEP = 2**16  # so that the stages of a training can share their draws
# Far enough below any sum of real terms never to win, and far enough above int16's end.
NEVER = -24_000
IGNORED_BITS = 15  # of a float32's 23 bits of fraction, which leaves one value for each step
_SMALLEST_EXPONENT = -12  # leaves room below a count of 1 for small priors


def log_of_bits(bits: Any) -> Any:
    """STEPS x log2(x / 2**-12), to within 1%, from the bits of a float32 x (or an array of them).

    Those bits, read as an integer, are the logarithm drawn with straight lines between the
    powers of two. A parabola supplies the missing curve: 11 / 32 f (1 - f), rounded.
    """
    line = (bits >> IGNORED_BITS) - (127 + _SMALLEST_EXPONENT) * STEPS
    fraction = line & (STEPS - 1)
    return line + ((fraction * (STEPS - fraction) * 11 + 4096) >> 13)


def log(values: NDArray[Any]) -> Logs:
    logs: Logs = log_of_bits(values.astype(np.float32).view(np.int32)).astype(np.int16)
    return logs


def in_nats(logs: float) -> float:
    return float((logs / STEPS + _SMALLEST_EXPONENT) * np.log(2))


def _tabulate() -> tuple[Logs, NDArray[np.float32]]:
    bits = np.arange((127 + 33) * STEPS, dtype=np.int32) << IGNORED_BITS
    logs = log_of_bits(bits)
    middles = (bits + (1 << IGNORED_BITS) // 2).view(np.float32)
    values = np.interp(np.arange(logs[-1]), logs, middles)
    return logs.astype(np.int16), values.astype(np.float32)


# For x below 2**32, LOG[bits >> IGNORED_BITS] is log(x), and EXP[log(x)] is x to within 0.6%.
LOG, EXP = _tabulate()


def gumbel_noise(temperature: float, size: int) -> Logs:
    """With this added to their logs, the largest of some weights is a draw in proportion to them.

    That is at temperature 1; above it, the draw is in proportion to weight ** (1 / temperature).
    """
    in_doublings = _gumbel_draws(-(-size // _DRAWS_STEP) * _DRAWS_STEP)[:size]
    noise: Logs = np.rint(temperature * STEPS * in_doublings).astype(np.int16)
    return noise


@lru_cache(1)
def _gumbel_draws(size: int) -> NDArray[np.float64]:
    """In float32 a logarithm's last bit, and so the whole chain, would depend on the processor."""
    return np.random.default_rng(0).gumbel(scale=1 / np.log(2), size=size)
