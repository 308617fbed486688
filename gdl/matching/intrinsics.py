"""Machine instructions that Numba does not expose. After editing one, delete the kernels' cache."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gdl.graphs.arrays import Array

Group = TypeVar("Group")


def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), emit


def _bit_count(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


def _take_ticket(_: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), emit


def _prefetch(_: Any, pointer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # for reading, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [address, *flags])
        return context.get_dummy_value()

    return types.none(pointer, types.int64), emit


def _as_pointers(_: Any, group: Any) -> Any:
    bare = [
        types.CPointer(field.dtype)
        if isinstance(field, types.Array) and isinstance(field.dtype, types.Integer) and field.layout == "C"
        else field
        for field in group
    ]
    converted = types.BaseTuple.from_types(bare, group.instance_class)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = []
        for position, (before, after) in enumerate(zip(group, bare, strict=True)):
            value = builder.extract_value(arguments[0], position)
            values.append(
                value if before == after else context.make_array(before)(context, builder, value).data
            )
        return context.make_tuple(builder, converted, values)

    return converted(group), emit


lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
"""The position of the lowest set bit of a word that is not zero."""

as_word = cast(Callable[[Any], int], np.int64)
"""Widen to 64 bits. A step that is passed narrower integers, or constants, is compiled again for them."""

bit_count: Callable[[int], int] = intrinsic(_bit_count)

take_ticket: Callable[[Array], int] = intrinsic(_take_ticket)
"""The next number from a counter that threads share."""


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
"""Start to load an entry behind a pointer from `as_pointers`, without waiting for it."""


def _keeping_type(function: Any) -> Callable[[Group], Group]:
    return cast(Callable[[Group], Group], function)


as_pointers = _keeping_type(intrinsic(_as_pointers))
"""A named tuple with bare pointers for its integer arrays, for lean kernels only.

A pointer takes one register and no test for a negative index. It has no length, and one flat index.
"""
