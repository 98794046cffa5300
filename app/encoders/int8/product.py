"""The product of 8-bit matrices, in the best instructions that the processor has.

All give the same integers. AVX2 multiplies unsigned by signed bytes and adds neighbours, with
saturation. Here it also keeps adding in 16 bits for a whole block, which doubles its speed. So a
block has two halves, the inputs 0, 1, 4, 5, ... and 2, 3, 6, 7, ..., and two limits hold:

- Neighbouring weights add up to at most MAX_PAIR, so that nothing saturates.
- A half's length is at most MAX_WEIGHTS for weights and MAX_INPUTS for inputs. By Cauchy-Schwarz,
  its sum of products then fits in 16 bits, however it wraps on the way.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from app.encoders.int8.lanes import INT, LANES, address, lanes, read, repeat, shuffle, write
from slda_engine.service import intrinsic

BLOCK = 128  # inputs of a token that share a scale
MAX_PAIR, MAX_WEIGHTS, MAX_INPUTS = 128, 181, 181
# Weights lie as panels x groups of inputs x PANEL columns x GROUP inputs.
PANEL, GROUP = 16, 4
ROWS, COLUMNS = 4, 2 * PANEL  # of a tile

_BYTE, _SHORT, _LONG = ir.IntType(8), ir.IntType(16), ir.IntType(64)


@dataclass(frozen=True)
class _Portable:
    """Sums of products for `width` columns at once. Subclasses use a processor's own steps."""

    builder: Any
    width: int
    offset = 0  # what is added to an input, where the instruction wants it unsigned

    def start(self, totals: Any) -> Any:
        """Cancels the offset, given the total weight of each half of each column."""
        return ir.VectorType(_SHORT, GROUP * self.width)(None)

    def step(self, sums: Any, inputs: Any, weights: Any) -> Any:
        wide = (self.builder.sext(factor, sums.type) for factor in (inputs, weights))
        return self.builder.add(sums, self.builder.mul(*wide))

    def finish(self, sums: Any) -> Any:
        """One 32-bit sum for each column."""
        count = sums.type.count
        if count == self.width:
            return sums
        wide = self.builder.sext(sums, ir.VectorType(INT, count))
        even, odd = (shuffle(self.builder, wide, [*range(at, count, 2)]) for at in (0, 1))
        return self.finish(self.builder.add(even, odd))

    def _call(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, args)


class _Pairs(_Portable):
    offset = 128

    def start(self, totals: Any) -> Any:
        return self.builder.mul(totals, totals.type([-self.offset] * totals.type.count))

    def step(self, sums: Any, inputs: Any, weights: Any) -> Any:
        name = {4: "ssse3.pmadd.ub.sw.128", 8: "avx2.pmadd.ub.sw", 16: "avx512.pmaddubs.w.512"}
        pairs = self._call(f"x86.{name[self.width]}", sums.type, inputs, weights)
        return self.builder.add(sums, pairs)

    def finish(self, sums: Any) -> Any:
        name = {4: "sse2.pmadd.wd", 8: "avx2.pmadd.wd", 16: "avx512.pmaddw.d.512"}
        ones = sums.type([1] * sums.type.count)
        return self._call(f"x86.{name[self.width]}", ir.VectorType(INT, self.width), sums, ones)


class _Vnni(_Portable):
    offset = 128

    def start(self, totals: Any) -> Any:
        whole = self.finish(totals)
        return self.builder.mul(whole, whole.type([-self.offset] * self.width))

    def step(self, sums: Any, inputs: Any, weights: Any) -> Any:
        factors = (self.builder.bitcast(factor, sums.type) for factor in (inputs, weights))
        return self._call(f"x86.avx512.vpdpbusd.{32 * self.width}", sums.type, sums, *factors)


class _ArmDot(_Portable):
    def start(self, totals: Any) -> Any:
        return ir.VectorType(INT, self.width)(None)

    def step(self, sums: Any, inputs: Any, weights: Any) -> Any:
        return self._call("aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, inputs, weights)


_BEST_FIRST = [
    ("+avx512vnni", _Vnni, 16),
    ("+avxvnni", _Vnni, 8),
    ("+avx512bw", _Pairs, 16),
    ("+avx2", _Pairs, 8),
    ("+ssse3", _Pairs, 4),
    ("+dotprod", _ArmDot, 4),
]


def _instructions(context: Any, builder: Any) -> _Portable:
    _, processor, listed = context.codegen().magic_tuple()
    # LLVM lists no features on a Mac.
    features = ["+dotprod"] if processor.startswith("apple-m") else listed.split(",")
    found = (kind(builder, width) for feature, kind, width in _BEST_FIRST if feature in features)
    return next(found, _Portable(builder, 4))


@intrinsic
def store_rounded(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Stores values between -127 and 127 as bytes, in the form that `multiply_tile` reads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        # Floats of this size are whole numbers, so the sum's last byte is the rounded value.
        shift = 1.5 * 2**23 + _instructions(context, builder).offset
        bits = builder.fadd(args[2], args[2].type([shift] * LANES))
        whole = builder.bitcast(bits, ir.VectorType(INT, LANES))
        small = builder.trunc(whole, ir.VectorType(_BYTE, LANES))
        write(builder, address(context, builder, array, *args[:2]), small)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def multiply_tile(_: Any, arrays: Any, places: Any, depth: Any, n_columns: Any) -> Any:
    """Sets ROWS x COLUMNS results, for tokens with `depth` inputs and `n_columns` results each.

    `arrays` is (inputs, their steps, weights, their totals, their steps, biases, results), and
    `places` has the flat index of the tile's first entry in each.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        parts = (cgutils.unpack_tuple(builder, packed) for packed in args[:2])
        pointers = [address(context, builder, *each) for each in zip(arrays, *parts, strict=True)]
        steps = _instructions(context, builder)
        # Two vectors by four rows keep the multipliers busy, and fit in sixteen registers.
        for start in range(0, COLUMNS, 2 * steps.width):
            _emit_columns(steps, pointers, args[2], args[3], [start, start + steps.width])

    return types.void(arrays, places, types.intp, types.intp), emit


def _emit_columns(
    steps: _Portable, pointers: list[Any], depth: Any, n_columns: Any, columns: list[int]
) -> None:
    builder, width = steps.builder, steps.width
    inputs, input_steps, weights, totals, weight_steps, biases, results = pointers
    floats, octets = ir.VectorType(ir.FloatType(), width), ir.VectorType(_BYTE, GROUP * width)
    n_blocks = builder.udiv(depth, _LONG(BLOCK))
    cells = list(product(range(ROWS), columns))

    def at(pointer: Any, constant: int, *terms: tuple[Any, int]) -> Any:
        for value, factor in terms:
            pointer = builder.gep(pointer, [builder.mul(value, _LONG(factor))])
        return builder.gep(pointer, [_LONG(constant)])

    scaled = {cell: cgutils.alloca_once_value(builder, floats(None)) for cell in cells}
    with cgutils.for_range(builder, n_blocks) as block:
        sums = {}
        for row, column in cells:
            panel, within = divmod(column, PANEL)
            place = at(totals, 2 * within, (n_blocks, 2 * PANEL * panel), (block.index, 2 * PANEL))
            start = steps.start(read(builder, place, ir.VectorType(_SHORT, 2 * width)))
            sums[row, column] = cgutils.alloca_once_value(builder, start)
        with cgutils.for_range(builder, _LONG(BLOCK // GROUP)) as group:
            done = builder.add(builder.mul(block.index, _LONG(BLOCK // GROUP)), group.index)
            for row, column in cells:
                panel, within = divmod(column, PANEL)
                four = read(builder, at(inputs, 0, (depth, row), (done, GROUP)), INT)
                place = at(weights, GROUP * within, (depth, PANEL * panel), (done, GROUP * PANEL))
                left = builder.bitcast(repeat(builder, four, width), octets)
                cell = sums[row, column]
                total = steps.step(builder.load(cell), left, read(builder, place, octets))
                builder.store(total, cell)
        for row, column in cells:
            step = builder.load(at(input_steps, 0, (n_blocks, row), (block.index, 1)))
            exact = builder.sitofp(steps.finish(builder.load(sums[row, column])), floats)
            part, cell = builder.fmul(exact, repeat(builder, step, width)), scaled[row, column]
            builder.store(builder.fadd(builder.load(cell), part), cell)
    for row, column in cells:
        step, bias = (read(builder, at(array, column), floats) for array in (weight_steps, biases))
        result = builder.fadd(builder.fmul(builder.load(scaled[row, column]), step), bias)
        write(builder, at(results, column, (n_columns, row)), result)
