"""Explicit vector lanes for numba kernels.

A `Lanes` value holds WIDTH numbers that stay in registers. Arithmetic and comparisons work lane by lane,
and a scalar operand is copied to every lane. LLVM splits the vector to suit the processor. Each lane rounds
exactly as scalar code would, so results do not depend on the processor's vector width.
Nothing checks bounds: pad arrays to a multiple of WIDTH with `padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from sigproof.kernels.compiled import kernel

WIDTH = 16
_CACHE_LINE = 64
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.element).get_value_type(), WIDTH))


Mask = Lanes(types.boolean)


@kernel(inline="always")
def padded(count: int) -> int:
    return (count + WIDTH - 1) // WIDTH * WIDTH


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Starts on a cache line. Lanes that straddle two lines take twice as long to load and store."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    vector = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(vector, context.cast(builder, value, given, wanted.element), _INDEX(0))
    return builder.shuffle_vector(first, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _common_lanes(*operands: Any) -> Lanes | None:
    kinds = {operand for operand in operands if isinstance(operand, Lanes)}
    return kinds.pop() if len(kinds) == 1 else None


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    element = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
    return builder.bitcast(element, context.get_value_type(Lanes(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """WIDTH elements of a C-contiguous array, from a flat index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return (Lanes(array.dtype)(array, index), emit) if array.layout == "C" else None


@intrinsic
def gather(_: Any, array: Any, indices: Any, start: Any) -> Any:
    """The elements of a flat array at `indices[start : start + WIDTH]`, none of which is negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = context.make_array(array)(context, builder, arguments[0]).data
        places = context.make_array(indices)(context, builder, arguments[1]).data
        first = builder.gep(places, [context.cast(builder, arguments[2], start, types.intp)])
        vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(_INDEX, range(WIDTH)):
            place = context.cast(builder, builder.load(builder.gep(first, [lane])), indices.dtype, types.intp)
            vector = builder.insert_element(vector, builder.load(builder.gep(values, [place])), lane)
        return vector

    return (
        (Lanes(array.dtype)(array, indices, start), emit) if array.layout == indices.layout == "C" else None
    )


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    fits = array.layout == "C" and lanes == Lanes(array.dtype)
    return (types.void(array, index, lanes), emit) if fits else None


@intrinsic
def prefetch(_: Any, array: Any) -> Any:
    """Start to bring a C-contiguous array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = context.make_array(array)(context, builder, arguments[0])
        start, size = (
            builder.bitcast(given.data, cgutils.voidptr_t),
            builder.mul(given.nitems, given.itemsize),
        )
        kind = ir.FunctionType(ir.VoidType(), [start.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_CACHE_LINE)) as (offset, _):
            builder.call(
                function, [builder.gep(start, [offset]), *map(_INDEX, (0, 2, 1))]
            )  # data to read soon

    return (types.void(array), emit) if array.layout == "C" else None


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], value, signature.return_type)

    return Lanes(types.unliteral(value))(value), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` where the mask holds. Also takes plain scalars, so one kernel can serve both."""
    lanes = _common_lanes(chosen, otherwise)
    result = lanes or types.unliteral(chosen)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        branches = [
            _as_lanes(context, builder, value, given, lanes)
            if lanes
            else context.cast(builder, value, given, result)
            for value, given in zip(arguments[1:], signature.args[1:], strict=True)
        ]
        return builder.select(arguments[0], *branches)

    return result(mask, chosen, otherwise), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(Mask), emit


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """The first lane in which the mask holds, or WIDTH."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lane = builder.cttz(builder.bitcast(arguments[0], ir.IntType(WIDTH)), cgutils.false_bit)
        return builder.zext(lane, cgutils.intp_t)

    return types.intp(Mask), emit


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """The mask as a number, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(WIDTH))

    return types.uint16(Mask), emit


@intrinsic
def as_mask(_: Any, bits: Any) -> Any:
    """The reverse of `lane_bits`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(Mask))

    return Mask(types.uint16), emit


@intrinsic
def as_floats(_: Any, lanes: Any, kind: Any) -> Any:
    """From integers, or floats of the other width. `kind` is `np.float32` or `np.float64`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        resize = builder.fpext if kind.dtype == types.float64 else builder.fptrunc
        convert = resize if isinstance(lanes.element, types.Float) else builder.sitofp
        return convert(arguments[0], context.get_value_type(signature.return_type))

    return Lanes(kind.dtype)(lanes, kind), emit


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once where the processor can."""
    lanes = _common_lanes(a, b, c)
    assert lanes is not None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(lanes)
        name = f"llvm.fmuladd.v{WIDTH}f{lanes.element.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
        pairs = zip(arguments, signature.args, strict=True)
        return builder.call(function, [_as_lanes(context, builder, *pair, lanes) for pair in pairs])

    return lanes(a, b, c), emit


def _binary(operations: list[Any], on_floats: Any, on_integers: Any, result: Lanes | None = None) -> None:
    """Emitted in place: an `overload` would compile a function for each operation and pair of types."""

    def typer(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        lanes = _common_lanes(left, right)
        return lanes and (result or lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _common_lanes(*signature.args)
        assert lanes is not None
        instruction = on_floats if isinstance(lanes.element, types.Float) else on_integers
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(builder, *(_as_lanes(context, builder, *pair, lanes) for pair in pairs))

    for operation in operations:
        type_callable(operation)(lambda _: typer)
        for scalar in (types.Number, types.Boolean):
            lower_builtin(operation, Lanes, scalar)(emit)
            lower_builtin(operation, scalar, Lanes)(emit)
        lower_builtin(operation, Lanes, Lanes)(emit)


def _comparisons(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return (
        lambda builder, left, right: builder.fcmp_ordered(symbol, left, right),
        lambda builder, left, right: builder.icmp_signed(symbol, left, right),
    )


def _choosing(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    floats, integers = _comparisons(symbol)
    return (
        lambda builder, left, right: builder.select(floats(builder, left, right), left, right),
        lambda builder, left, right: builder.select(integers(builder, left, right), left, right),
    )


_Build = ir.IRBuilder
_binary([operator.add, operator.iadd], _Build.fadd, _Build.add)
_binary([operator.sub, operator.isub], _Build.fsub, _Build.sub)
_binary([operator.mul, operator.imul], _Build.fmul, _Build.mul)
_binary([operator.truediv], _Build.fdiv, None)
_binary([operator.and_, operator.iand], None, _Build.and_)
_binary([operator.or_, operator.ior], None, _Build.or_)
_binary([operator.rshift], None, _Build.ashr)
_binary([operator.ne], lambda builder, left, right: builder.fcmp_unordered("!=", left, right), None, Mask)
_binary([operator.lt], *_comparisons("<"), Mask)
_binary([operator.le], *_comparisons("<="), Mask)
_binary([operator.gt], *_comparisons(">"), Mask)
_binary([operator.ge], *_comparisons(">="), Mask)
_binary([operator.eq], *_comparisons("=="), Mask)
_binary([min], *_choosing("<"))
_binary([max], *_choosing(">"))


def _reduction(instruction: Any) -> Any:
    """Combines the lanes of floats in pairs."""

    @intrinsic
    def reduce(_: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            for bit in range(WIDTH.bit_length() - 1):
                partners = ir.VectorType(_INDEX, WIDTH)([lane ^ (1 << bit) for lane in range(WIDTH)])
                vector = instruction(builder, vector, builder.shuffle_vector(vector, vector, partners))
            return builder.extract_element(vector, _INDEX(0))

        return lanes.element(lanes), emit

    return reduce


lane_sum = _reduction(_Build.fadd)
lane_min, lane_max = _reduction(_choosing("<")[0]), _reduction(_choosing(">")[0])
