"""What numba cannot say by itself, in LLVM's portable instructions. For use in kernels only.

LLVM lowers the vectors to whatever the processor has: AVX-512, AVX2, SSE or NEON.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from slda_engine.jit import intrinsic

LANES = 32  # 16-bit scores in the widest vector, of 512 bits
_SHORT, _INT = ir.IntType(16), ir.IntType(32)
_SHORTS, _INTS = ir.VectorType(_SHORT, LANES), ir.VectorType(_INT, LANES // 2)
_PLACES = ir.VectorType(_INT, LANES)


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """The bits of a float32, as an int32."""
    return types.int32(types.float32), lambda _, builder, __, args: builder.bitcast(args[0], _INT)


@intrinsic
def best_column(_: Any, arrays: Any, starts: Any, width: Any, skip: Any, upcoming: Any) -> Any:
    """The greatest `(a[i + k] + b[j + k] + c[l + k]) << 16 | k`, for k below `width` but `skip`.

    `arrays` is (a, b, c), contiguous int16 and indexed flat, and `starts` is (i, j, l). `width` is
    a multiple of LANES. Meanwhile the row of `a` that starts at `upcoming` is fetched into cache.
    """
    if not all(array.dtype == types.int16 and array.layout == "C" for array in arrays):
        return None
    index = types.intp
    return types.int32(arrays, types.UniTuple(index, 3), index, index, index), _emit_best_column


def _emit_best_column(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    arrays, starts = (cgutils.unpack_tuple(builder, packed) for packed in args[:2])
    width, skip, upcoming = args[2:]
    pointers = [
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[0], arrays, strict=True)
    ]
    rows = [builder.gep(pointer, [start]) for pointer, start in zip(pointers, starts, strict=True)]
    skipped = _in_every_lane(builder, builder.trunc(skip, _SHORT))
    best = cgutils.alloca_once_value(builder, _INTS([-(2**31)] * _INTS.count))
    columns = cgutils.alloca_once_value(builder, _SHORTS(list(range(LANES))))
    with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (offset, _):
        _prefetch(builder, builder.gep(pointers[0], [builder.add(upcoming, offset)]))
        a, b, c = (_load(builder, builder.gep(row, [offset])) for row in rows)
        scores, here = builder.add(builder.add(a, b), c), builder.load(columns)
        is_skipped = builder.icmp_signed("==", here, skipped)
        scores = builder.select(is_skipped, _SHORTS([-(2**15)] * LANES), scores)
        low, high = (_packed(builder, here, scores, half) for half in range(2))
        builder.store(_larger(builder, builder.load(best), _larger(builder, low, high)), best)
        builder.store(builder.add(here, _SHORTS([LANES] * LANES)), columns)
    return _call(builder, f"llvm.vector.reduce.smax.v{_INTS.count}i32", _INT, builder.load(best))


def _packed(builder: Any, columns: Any, scores: Any, half: int) -> Any:
    """score << 16 | column, for four lanes in every eight, which takes one instruction."""
    lanes = [lane for lane in range(LANES) if lane // 4 % 2 == half]
    order = [source + lane for lane in lanes for source in (0, LANES)]  # little-endian
    return builder.bitcast(builder.shuffle_vector(columns, scores, _PLACES(order)), _INTS)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, _SHORTS.as_pointer()), align=2)


def _in_every_lane(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_SHORTS(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _PLACES(None))


def _prefetch(builder: Any, pointer: Any) -> None:
    for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    _call(
        builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_every_cache, as_data
    )


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)
