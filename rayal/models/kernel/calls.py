"""Lets a kernel call a C function whose address it is given, so that a library needs no symbol from outside."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


@intrinsic
def call(_typing: Any, _address: Any, values: Any) -> Any:
    """Call a function with a tuple of whole numbers or pointers, and return what it leaves in its result's register."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        typed_values = zip(cgutils.unpack_tuple(builder, arguments[1]), values, strict=True)
        words = [context.cast(builder, value, value_type, types.int64) for value, value_type in typed_values]
        function_type = ir.FunctionType(_WORD, [_WORD] * len(words))
        return builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), words)

    return types.int64(types.int64, values), emit


@intrinsic
def address_in(_typing: Any, array: Any, _index: Any) -> Any:
    """Return the address of `array[index]`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.ptrtoint(builder.gep(data, [arguments[1]]), _WORD)

    return types.int64(array, types.int64), emit
