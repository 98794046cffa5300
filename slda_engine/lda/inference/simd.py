"""The inner steps of inference in LLVM's portable vectors, which numba does not find by itself.

Every array must be contiguous, and is indexed flat and unchecked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from slda_engine.jit import intrinsic
from slda_engine.lda.inference.tables import GROUP, RUN

_INT = ir.IntType(32)
_DOUBLES = ir.VectorType(ir.DoubleType(), GROUP)


@intrinsic
def copy_run(_: Any, source: Any, at: Any, target: Any, place: Any) -> Any:
    """target[place : place + RUN] = source[at : at + RUN]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start, end = (_data(context, builder, signature.args[i], args[i]) for i in (0, 2))
        run = builder.load(_vector_at(builder, start, args[1], RUN), align=1)
        builder.store(run, _vector_at(builder, end, args[3], RUN), align=1)

    if _are([source, target], source.dtype, source.dtype):
        return types.void(source, types.uintp, target, types.uintp), emit
    return None


@intrinsic
def weigh_group(_: Any, arrays: Any, at: Any, scale: Any) -> Any:
    """Renews a group's terms, and returns their sum. `arrays` is (topics, weights, terms, pairs).

    With k = topics[j], terms[j] becomes (pairs[k, 0] - scale terms[j]) pairs[k, 1] weights[j].
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        topics, weights, terms, pairs = _all_data(context, builder, signature, args)
        a, b, c, d = (
            builder.load(_vector_at(builder, pairs, builder.add(k, k), 2), align=8)
            for k in _group_topics(builder, topics, args[1])
        )
        even, odd = _shuffle(builder, a, c, 0, 1, 2, 3), _shuffle(builder, b, d, 0, 1, 2, 3)
        totals, rates = (_shuffle(builder, even, odd, i, i + 4, i + 2, i + 6) for i in range(2))
        beta = builder.load(_vector_at(builder, weights, args[1], GROUP), align=4)
        others = builder.fsub(totals, _scaled(builder, terms, args[1], args[2]))
        new = builder.fmul(others, builder.fmul(rates, builder.fpext(beta, _DOUBLES)))
        builder.store(new, _vector_at(builder, terms, args[1], GROUP), align=8)
        halves = builder.fadd(_shuffle(builder, new, new, 0, 1), _shuffle(builder, new, new, 2, 3))
        return builder.fadd(*(builder.extract_element(halves, _INT(lane)) for lane in range(2)))

    if _are(arrays, types.uint32, types.float32, types.float64, types.float64):
        return types.float64(arrays, types.intp, types.float64), emit
    return None


@intrinsic
def share_group(_: Any, arrays: Any, at: Any, ratio: Any) -> Any:
    """sums[topics[j]] += ratio terms[j] for a group, where `arrays` is (topics, terms, sums)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        topics, terms, sums = _all_data(context, builder, signature, args)
        shares = _scaled(builder, terms, args[1], args[2])
        for lane, k in enumerate(_group_topics(builder, topics, args[1])):
            slot, share = builder.gep(sums, [k]), builder.extract_element(shares, _INT(lane))
            builder.store(builder.fadd(builder.load(slot), share), slot)

    if _are(arrays, types.uint32, types.float64, types.float64):
        return types.void(arrays, types.intp, types.float64), emit
    return None


def _are(arrays: Any, *kinds: Any) -> bool:
    return [(array.dtype, array.layout) for array in arrays] == [(kind, "C") for kind in kinds]


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _all_data(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    arrays = zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
    return [_data(context, builder, kind, array) for kind, array in arrays]


def _vector_at(builder: Any, data: Any, index: Any, size: int) -> Any:
    kind = ir.VectorType(data.type.pointee, size)
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _group_topics(builder: Any, topics: Any, at: Any) -> list[Any]:
    places = (builder.gep(topics, [builder.add(at, at.type(j))]) for j in range(GROUP))
    return [builder.zext(builder.load(place), at.type) for place in places]


def _scaled(builder: Any, terms: Any, at: Any, factor: Any) -> Any:
    first = builder.insert_element(_DOUBLES(None), factor, _INT(0))
    group = builder.load(_vector_at(builder, terms, at, GROUP), align=8)
    return builder.fmul(_shuffle(builder, first, first, *[0] * GROUP), group)


def _shuffle(builder: Any, left: Any, right: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(lanes))(list(lanes)))
