"""Squares of WIDTH rows of float32 `Lanes`, transposed and sorted while they stay in registers."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sigproof.kernels.lanes import WIDTH, Lanes

Square = types.UniTuple(Lanes(types.float32), WIDTH)
_Starts = types.UniTuple(types.intp, WIDTH)
_ROWS = [cgutils.intp_t(row) for row in range(WIDTH)]
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


def _start(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _as_vector(builder: Any, address: Any) -> Any:
    return builder.bitcast(address, _FLOATS.as_pointer())


@intrinsic
def get_square(_: Any, array: Any, index: Any) -> Any:
    """Consecutive rows, from a flat index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _as_vector(builder, _start(context, builder, array, *arguments))
        return cgutils.pack_array(
            builder, [builder.load(builder.gep(start, [row]), align=1) for row in _ROWS]
        )

    return Square(array, types.intp), emit


@intrinsic
def set_square(_: Any, array: Any, index: Any, square: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _as_vector(builder, _start(context, builder, array, *arguments[:2]))
        for row, lanes in zip(_ROWS, cgutils.unpack_tuple(builder, arguments[2]), strict=True):
            builder.store(lanes, builder.gep(start, [row]), align=1)

    return types.void(array, types.intp, Square), emit


@intrinsic
def scatter_square(_: Any, array: Any, indices: Any, first: Any, square: Any) -> Any:
    """Store the rows at the flat indices `indices[first : first + WIDTH]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        listed = _start(context, builder, indices, *arguments[1:3])
        for row, lanes in zip(_ROWS, cgutils.unpack_tuple(builder, arguments[3]), strict=True):
            index = builder.zext(builder.load(builder.gep(listed, [row])), row.type)
            builder.store(
                lanes, _as_vector(builder, _start(context, builder, array, arguments[0], index)), align=1
            )

    return types.void(array, indices, types.intp, Square), emit


@intrinsic
def starts_of(_: Any, rows: Any, width: Any) -> Any:
    """The flat indices at which `rows[:WIDTH]` start, in a table of that width."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = [builder.load(_start(context, builder, rows, arguments[0], row)) for row in _ROWS]
        return cgutils.pack_array(
            builder, [builder.mul(builder.zext(number, cgutils.intp_t), arguments[1]) for number in numbers]
        )

    return _Starts(rows, types.intp), emit


def _exchange_bits(builder: Any, rows: list[Any], row_bit: int, source: Callable[[int, int], int]) -> None:
    """Mix the rows that differ in `row_bit`. `source(side, lane)` is a lane of the two, laid end to end."""
    for row in range(WIDTH):
        if not row & row_bit:
            pair = rows[row], rows[row | row_bit]
            rows[row], rows[row | row_bit] = (
                builder.shuffle_vector(*pair, _INTEGERS([source(side, lane) for lane in range(WIDTH)]))
                for side in (0, 1)
            )


@intrinsic
def get_columns(_: Any, table: Any, starts: Any, first: Any) -> Any:
    """The columns from `first` on, with one of the rows from `starts_of` in each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        column = _start(context, builder, table, arguments[0], arguments[2])
        rows = [
            builder.load(_as_vector(builder, builder.gep(column, [start])), align=1)
            for start in cgutils.unpack_tuple(builder, arguments[1])
        ]
        # Each step is one instruction per row: two within groups of four lanes, and two between the groups.
        _exchange_bits(builder, rows, 1, lambda side, at: at % 2 * WIDTH + (at & 12) + 2 * side + at // 2 % 2)
        _exchange_bits(builder, rows, 2, lambda side, at: at // 2 % 2 * WIDTH + (at & 13) + 2 * side)
        for bit in (4, 8):
            _exchange_bits(
                builder, rows, bit, lambda side, at: at // 8 * WIDTH + (at & 4) * 2 + 4 * side + at % 4
            )
        return cgutils.pack_array(builder, [rows[row & 12 | (0, 2, 1, 3)[row % 4]] for row in range(WIDTH)])

    return Square(table, _Starts, types.intp), emit


def _compared(builder: Any, squares: Any, pairs: list[tuple[int, int]]) -> list[Any]:
    """The rows after a sorting network. Floats that are not negative sort as their bits do, which is quicker."""
    rows = [
        builder.bitcast(row, _INTEGERS) for each in squares for row in cgutils.unpack_tuple(builder, each)
    ]
    for low, high in pairs:
        a, b = rows[low], rows[high]
        rows[low] = builder.select(builder.icmp_signed("<", a, b), a, b)
        rows[high] = builder.select(builder.icmp_signed(">", a, b), a, b)
    return [builder.bitcast(row, _FLOATS) for row in rows]


def _merging(rows: range) -> list[tuple[int, int]]:
    """Batcher's (1968) odd-even network, for rows whose two halves are sorted."""
    if len(rows) == 2:
        return [(rows[0], rows[1])]
    return _merging(rows[::2]) + _merging(rows[1::2]) + list(zip(rows[1:-1:2], rows[2::2], strict=True))


def _sorting(rows: range) -> list[tuple[int, int]]:
    half = len(rows) // 2
    return _sorting(rows[:half]) + _sorting(rows[half:]) + _merging(rows) if half else []


@intrinsic
def sorted_down(_: Any, square: Any) -> Any:
    """Each lane sorted, with the smallest in row 0. No value may be negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, _compared(builder, arguments, _sorting(range(WIDTH))))

    return Square(Square), emit


@intrinsic
def merged(_: Any, left: Any, right: Any) -> Any:
    """Of two sorted squares: each lane's smaller values and its larger ones, both sorted."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _compared(builder, arguments, _merging(range(2 * WIDTH)))
        halves = [cgutils.pack_array(builder, half) for half in (rows[:WIDTH], rows[WIDTH:])]
        return cgutils.pack_array(builder, halves)

    return types.UniTuple(Square, 2)(Square, Square), emit
