"""These operations treat eight float32 lanes as one value inside a kernel.

numba vectorises sums only under fast-math, which reorders them. These operations keep the
order written and round as IEEE 754 says, so they give the same bits on every processor.
Nothing here checks bounds: an index counts floats from the start of a contiguous array.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="float32x8")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * LANES)


def _where_positive(builder: Any, test: Any, value: Any) -> Any:
    zero = ir.Constant(_VECTOR, None)
    return builder.select(builder.fcmp_ordered(">", test, zero), value, zero)


@intrinsic
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """Return `array[index : index + 8]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        return builder.load(pointer, align=4)

    return _lanes(array, types.int64), emit


@intrinsic
def store(_typing: Any, array: Any, _index: Any, _value: Any) -> Any:
    """Set `array[index : index + 8]` to the value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(arguments[2], pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, _lanes), emit


@intrinsic
def splat(_typing: Any, array: Any, _index: Any) -> Any:
    """Return `array[index]` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.load(_address(context, builder, signature, arguments)))

    return _lanes(array, types.int64), emit


@intrinsic
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start bringing `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        pointer = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, word(0), word(3), word(1)])  # for reading, kept close, as data
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


@intrinsic
def add(_typing: Any, _a: Any, _b: Any) -> Any:
    """Return `a + b`."""
    return _lanes(_lanes, _lanes), lambda _context, builder, _signature, arguments: builder.fadd(*arguments)


@intrinsic
def times(_typing: Any, _a: Any, _factor: Any) -> Any:
    """Return `a` times one float32."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _repeated(builder, arguments[1]))

    return _lanes(_lanes, types.float32), emit


@intrinsic
def where_positive(_typing: Any, _test: Any, _value: Any) -> Any:
    """Return the value in the lanes where `test` is above zero, and zero in the others."""
    return _lanes(_lanes, _lanes), lambda _context, builder, _signature, arguments: _where_positive(builder, *arguments)


@intrinsic
def fma(_typing: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """Return `a * b + c`, rounded once."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.fma.v8f32"), arguments)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def zeros(_typing: Any) -> Any:
    """Return zero in every lane."""
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def relu_dot(_typing: Any, _a: Any, _b: Any, _x: Any, _y: Any) -> Any:
    """Return the sum over the lanes of `max(a, 0) * x + max(b, 0) * y`."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        a, b = (_where_positive(builder, value, value) for value in arguments[:2])
        total = builder.fadd(builder.fmul(a, arguments[2]), builder.fmul(b, arguments[3]))
        for step in (4, 2, 1):
            total = builder.fadd(total, _shuffle(builder, total, [lane ^ step for lane in range(LANES)]))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(_lanes, _lanes, _lanes, _lanes), emit
