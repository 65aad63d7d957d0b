"""The operations on `Lanes` that only the perceptron needs."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, Lanes

_SINGLE = Lanes(types.float32)


@kernel
def aligned_zeros(length: int) -> NDArray[np.float32]:
    """Starts on a cache line, since a vector that straddles two takes twice as long to read."""
    spare = np.zeros(length + WIDTH, np.float32)
    start = -np.int64(spare.ctypes.data // spare.itemsize) % WIDTH
    return spare[start : start + length]


@intrinsic
def pair_sums(_: Any, first: Any, second: Any) -> Any:
    """The sums of neighbouring lanes: those of `first`, then those of `second`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(32), WIDTH)
        even, odd = (lanes(list(range(start, 2 * WIDTH, 2))) for start in (0, 1))
        return builder.fadd(builder.shuffle_vector(*arguments, even), builder.shuffle_vector(*arguments, odd))

    return _SINGLE(_SINGLE, _SINGLE), emit


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), arguments
        )

    return _SINGLE(_SINGLE), emit
