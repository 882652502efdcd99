"""Processor instructions that kernels need and Numba does not name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray


def _popcount(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, given: builder.ctpop(given[0])


def _float_from_bits(_: Any, word: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.bitcast(given[0], ir.DoubleType())

    return types.float64(types.int64), generate


def _word_at(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.load(builder.inttoptr(given[0], ir.IntType(64).as_pointer()), align=1)

    return types.uint64(types.uint64), generate


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), ir.IntType(8).as_pointer())
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, whole, whole, whole])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(call, [address, whole(0), whole(3), whole(1)])
        return context.get_dummy_value()

    return types.void(array, types.uint64), generate


#: An index as an unsigned number, which needs no test for counting from the end. Numba makes a float
#: of a variable that is given both kinds, so conversions are spelt out.
at: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
#: Multiplying by this scatters a key's bits. It is unsigned, as the key must be: the compiler takes it
#: that signed numbers never overflow, and may drop a product that does.
MIXER = at(0x9E3779B97F4A7C15)
#: How many bits of a word are set.
popcount: Callable[[Any], int] = intrinsic(_popcount)
float_from_bits: Callable[[Any], float] = intrinsic(_float_from_bits)
#: Start to fetch an element that will be needed soon. It reads nothing, so any index is safe.
prefetch: Callable[[NDArray[Any], Any], None] = intrinsic(_prefetch)
#: The eight bytes at an address. Nothing checks it, so it must come from a library, never from a file.
word_at: Callable[[Any], int] = intrinsic(_word_at)
