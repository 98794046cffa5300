"""Eight float32 numbers as one value, with `+`, `-`, `*` and `/`. For use in kernels only.

Numba leaves a loop of a few dozen steps mostly unvectorised, and a row of topics is no longer.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from slda_engine.jit import helper, intrinsic

LANES = 8
_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_MANTISSA_BITS, _BITS_OF_ROOT_HALF = 23, 0x3F3504F3
_Type: Any = types.Type


class _Lanes(_Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("lanes")
extending.register_model(_Lanes)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS)
)


def padded(rows: NDArray[Any]) -> NDArray[np.float32]:
    """As kernels read them: contiguous, and with zeros up to a whole number of lanes."""
    if rows.shape[-1] % LANES == 0:
        return np.ascontiguousarray(rows, np.float32)
    wide = np.zeros((*rows.shape[:-1], rows.shape[-1] // LANES * LANES + LANES), np.float32)
    wide[..., : rows.shape[-1]] = rows
    return wide


@intrinsic
def load(_: Any, rows: Any, row: Any, column: Any) -> Any:
    """`rows[row, column : column + LANES]`, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(rows, types.intp, types.intp), emit


@intrinsic
def store(_: Any, rows: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return types.void(rows, types.intp, types.intp, _LANES), emit


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    assert (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")
    rows = context.make_array(kind)(context, builder, args[0])
    start = builder.add(builder.mul(args[1], builder.extract_value(rows.shape, 1)), args[2])
    return builder.bitcast(builder.gep(rows.data, [start]), _FLOATS.as_pointer())


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _LANES(types.float32), lambda _, builder, __, args: _filled(builder, args[0])


def _filled(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def any_above(_: Any, left: Any, right: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(_LANES, _LANES), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Their sum, in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        (sums,) = args
        for distance in (1, 2, 4):
            partners = _INTS([lane ^ distance for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return sums

    return _LANES(_LANES), emit


@intrinsic
def _split(_: Any, lanes: Any) -> Any:
    """Each positive number as a factor within the root of 2 of 1, and a power of 2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits, shift = builder.bitcast(args[0], _INTS), _INTS([_MANTISSA_BITS] * LANES)
        powers = builder.ashr(builder.sub(bits, _INTS([_BITS_OF_ROOT_HALF] * LANES)), shift)
        factors = builder.bitcast(builder.sub(bits, builder.shl(powers, shift)), _FLOATS)
        parts = factors, builder.sitofp(powers, _FLOATS)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_LANES, 2)(_LANES), emit


@helper
def log(lanes: Any) -> Any:
    """Of positive numbers, to within 1e-5."""
    factors, powers = _split(lanes)
    ratios = (factors - 1) / (factors + 1)
    squares = ratios * ratios
    return ratios * (2 + squares * (2 / 3 + squares * (2 / 5))) + powers * np.log(2)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    """For lanes on one side, and lanes or a number on the other."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = [
            side
            if kind == _LANES
            else _filled(builder, context.cast(builder, side, kind, types.float32))
            for side, kind in zip(args, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*sides, flags=("contract",))

    def typer(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    extending.type_callable(operation)(lambda _: typer)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        extending.lower_builtin(operation, *kinds)(emit)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
