"""exp and log for float64 `Lanes`, to within a few units in the last place. LLVM has no vector forms."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sigproof.kernels.compiled import inner_kernel
from sigproof.kernels.lanes import Lanes, fused, spread, where

_FLOATS, _INTEGERS = Lanes(types.float64), Lanes(types.int64)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))
_ONE_BITS = 1023 << 52


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    """2 ** k, from k + _ROUNDER."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = context.get_value_type(_INTEGERS)
        exponent = builder.shl(builder.bitcast(arguments[0], integers), ir.Constant(integers, 52))
        return builder.bitcast(builder.add(exponent, ir.Constant(integers, _ONE_BITS)), arguments[0].type)

    return _FLOATS(_FLOATS), emit


@intrinsic
def _binary_exponent(_: Any, positive: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = context.get_value_type(_INTEGERS)
        unbiased = builder.sub(builder.bitcast(arguments[0], integers), ir.Constant(integers, _ONE_BITS))
        return builder.sitofp(builder.ashr(unbiased, ir.Constant(integers, 52)), arguments[0].type)

    return _FLOATS(_FLOATS), emit


@inner_kernel(forceinline=True)
def absolute(x: Any) -> Any:
    return max(x, 0.0 - x)


@inner_kernel(forceinline=True)
def exp(x: Any) -> Any:
    """For |x| up to 700. The caller keeps x in that range."""
    rounded = fused(x, 1 / math.log(2.0), _ROUNDER)
    doublings = rounded - _ROUNDER
    rest = fused(doublings, -_LOG2_LOW, fused(doublings, -_LOG2_HIGH, x))
    series = spread(0.0)
    for term in _EXP_SERIES:
        series = fused(series, rest, term)
    return series * _power_of_two(rounded)


@inner_kernel(forceinline=True)
def mantissa_and_exponent(x: Any) -> tuple[Any, Any]:
    """m between √½ and √2, and e, such that x is m × 2^e. For x within 1e-300 … 1e300."""
    doublings = _binary_exponent(x * math.sqrt(2.0))
    return x * _power_of_two(_ROUNDER - doublings), doublings


@inner_kernel(forceinline=True)
def log(x: Any) -> Any:
    """NaN outside 1e-300 … 1e300."""
    near_one, doublings = mantissa_and_exponent(x)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    series = spread(0.0)
    for term in _ATANH_SERIES:
        series = fused(series, ratio * ratio, term)
    return where((x >= 1e-300) & (x <= 1e300), fused(doublings, math.log(2.0), series * ratio), math.nan)
