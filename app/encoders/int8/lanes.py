"""Sixteen floats as one value in a kernel, with `+`, `-`, `*` and `/`.

Nothing is fused or reordered, so every processor gives the same bits. That matters, because
rounding to 8 bits would magnify a difference in the last place. Arrays are indexed flat, unchecked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

from slda_engine.service import intrinsic

LANES = 16
INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


lanes = _Lanes("lanes")
extending.register_model(_Lanes)(
    lambda models, kind: extending.models.PrimitiveModel(models, kind, _FLOATS)
)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def read(builder: Any, pointer: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1)


def write(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


def shuffle(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, len(places))(places))


def repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, INT(0))
    return shuffle(builder, first, [0] * count)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return read(builder, address(context, builder, array, *args), _FLOATS)

    return lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        write(builder, address(context, builder, array, *args[:2]), args[2])

    return types.void(array, types.intp, lanes), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return lanes(types.float32), lambda _, builder, __, args: repeat(builder, args[0], LANES)


@intrinsic
def spread_at(_: Any, array: Any, at: Any) -> Any:
    """One of the array's numbers in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return repeat(builder, builder.load(address(context, builder, array, *args)), LANES)

    return lanes(array, types.intp), emit


@intrinsic
def first(_: Any, value: Any) -> Any:
    return types.float32(lanes), lambda _, b, __, args: b.extract_element(args[0], INT(0))


@intrinsic
def swapped(_: Any, value: Any, distance: Any) -> Any:
    """Lane i gets lane i ^ distance, which must be a constant."""
    if not isinstance(distance, types.IntegerLiteral):
        return None
    places = [lane ^ distance.literal_value for lane in range(LANES)]
    return lanes(lanes, distance), lambda _, builder, __, args: shuffle(builder, args[0], places)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Its second argument may be a number."""

    def define(_: Any, left: Any, right: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            second = args[1] if right == lanes else repeat(builder, args[1], LANES)
            return emit(builder, args[0], second)

        return lanes(lanes, lanes if right == lanes else types.float32), lower

    return intrinsic(define)


def _overload(function: Any, instruction: str) -> None:
    """Define the operator directly, since numba would compile a function for an overload."""
    for right in (lanes, types.Number):

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            second = args[1]
            if signature.args[1] != lanes:
                number = context.cast(builder, second, signature.args[1], types.float32)
                second = repeat(builder, number, LANES)
            return getattr(builder, instruction)(args[0], second)

        extending.lower_builtin(function, lanes, right)(lower)
    extending.type_callable(function)(lambda _: lambda a, b: lanes if a == lanes else None)


larger = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_overload(operator.add, "fadd")
_overload(operator.sub, "fsub")
_overload(operator.mul, "fmul")
_overload(operator.truediv, "fdiv")
