"""These operations treat eight or sixteen float32 lanes as one value inside a kernel.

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


class LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"float32x{width}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _repeated(builder: Any, value: Any, like: Any) -> Any:
    first = builder.insert_element(ir.Constant(like.type, None), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * like.type.count)


def _loader(width: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.VectorType(ir.FloatType(), width).as_pointer()
        return builder.load(builder.bitcast(_address(context, builder, signature, arguments), pointer), align=4)

    return intrinsic(lambda _typing, array, _index: (LanesType(width)(array, types.int64), emit))


load = _loader(LANES)
"""Returns the eight floats that start at `array[index]`."""
load_wide = _loader(2 * LANES)
"""Returns the sixteen floats that start at `array[index]`."""


@intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    """Write the value's lanes from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), arguments[2].type.as_pointer())
        builder.store(arguments[2], pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, value), emit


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


def target_constant(name: str, default: int) -> Any:
    """Return a function for kernels that gives a number, which a library may define otherwise under this name."""

    def emit(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        constant = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, ir.IntType(64), name)
        constant.linkage = "linkonce_odr"
        constant.global_constant = True
        constant.initializer = ir.IntType(64)(default)
        return builder.load(constant)

    return intrinsic(lambda _typing: (types.int64(), emit))


@intrinsic
def trailing_zeros(_typing: Any, _bits: Any) -> Any:
    """Return the place of a number's lowest bit, or 64 if it has none."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.uint64(types.uint64), emit


@intrinsic
def add(_typing: Any, a: Any, _b: Any) -> Any:
    """Return `a + b`."""
    return a(a, a), lambda _context, builder, _signature, arguments: builder.fadd(*arguments)


@intrinsic
def times(_typing: Any, a: Any, _factor: Any) -> Any:
    """Return `a` times one float32."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _repeated(builder, arguments[1], arguments[0]))

    return a(a, types.float32), emit


@intrinsic
def where_positive(_typing: Any, test: Any, _value: Any) -> Any:
    """Return the value in the lanes where `test` is above zero, and zero in the others."""
    return test(test, test), lambda _context, builder, _signature, arguments: _where_positive(builder, *arguments)


def _where_positive(builder: Any, test: Any, value: Any) -> Any:
    zero = ir.Constant(test.type, None)
    return builder.select(builder.fcmp_ordered(">", test, zero), value, zero)


@intrinsic
def fma(_typing: Any, array: Any, _index: Any, a: Any, _b: Any) -> Any:
    """Return `array[index] * a + b`, rounded once."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor = _repeated(builder, builder.load(_address(context, builder, signature, arguments)), arguments[2])
        kind = ir.FunctionType(factor.type, [factor.type] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{a.width}f32")
        return builder.call(function, [factor, *arguments[2:]])

    return a(array, types.int64, a, a), emit


@intrinsic
def zeros(_typing: Any, like: Any) -> Any:
    """Return zero in as many lanes as `like` has."""
    return like(like), lambda _context, _builder, _signature, arguments: ir.Constant(arguments[0].type, None)


@intrinsic
def relu_dot(_typing: Any, a: Any, _x: Any) -> Any:
    """Return the sum over the lanes of `max(a, 0) * x`."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        total = builder.fmul(_where_positive(builder, arguments[0], arguments[0]), arguments[1])
        while half := total.type.count // 2:
            total = builder.fadd(*(_shuffle(builder, total, [*range(first, first + half)]) for first in (0, half)))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(a, a), emit
