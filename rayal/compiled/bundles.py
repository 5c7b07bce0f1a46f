"""Lets a kernel take a bundle of `runtime/bundles.py`, and read its fields by name.

Inside the kernel a bundle is one address, so passing it on costs nothing, however many arrays it holds.
"""

import operator
from functools import cache, partial
from typing import Any, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from rayal.runtime.bundles import ENTRIES_A_LEAF, Indexed, dtype_in, is_bundle

__all__ = ["Indexed", "bundle_reader"]

_ENTRY = ir.IntType(64)


class FieldArray(types.Array):
    """An array of a bundle. Its indices never count from the end, since allowing for that doubles a loop's work."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 1, "C", name=f"field({dtype})")

    @property
    def key(self) -> str:
        return self.name

    @property
    def mangling_args(self) -> tuple[str, tuple[Any]]:
        return "Field", (self.dtype,)


register_model(FieldArray)(models.ArrayModel)


def _with_unsigned_index(operation: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type, *value_type = signature.args
    array, index, *value = arguments
    plain_signature = signature.return_type(array_type.copy(), types.uint64, *value_type)
    wide_index = context.cast(builder, index, index_type, types.int64)
    return context.get_function(operation, plain_signature)(builder, (array, wide_index, *value))


lower_builtin(operator.getitem, FieldArray, types.Integer)(partial(_with_unsigned_index, operator.getitem))
lower_builtin(operator.setitem, FieldArray, types.Integer, types.Any)(partial(_with_unsigned_index, operator.setitem))


class BundleType(types.Type):
    """The name spells out every field, so code that was compiled for another layout is never taken from the cache."""

    def __init__(self, layout: type) -> None:
        self.fields: dict[str, tuple[int, Any]] = {}
        self.entries = 0
        for name, annotation in get_type_hints(layout).items():
            field_type = _type_of_field(annotation)
            self.fields[name] = self.entries, field_type
            self.entries += field_type.entries if isinstance(field_type, BundleType) else ENTRIES_A_LEAF
        self._short_name = layout.__name__
        super().__init__(name=f"{layout.__name__}{self.fields}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self._short_name, ()


@cache
def _type_of_field(annotation: Any) -> Any:
    if is_bundle(annotation):
        return BundleType(annotation)
    if annotation is int:
        return types.int64
    return FieldArray(numba.from_dtype(dtype_in(annotation)))


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle_type: BundleType) -> None:
        super().__init__(manager, bundle_type, _ENTRY)


@typeof_impl.register(Indexed)
def _type_of(indexed: Indexed[Any], _context: Any) -> BundleType:
    layout: Any = type(indexed.bundle)
    return _type_of_field(layout)


@unbox(BundleType)
def _unbox(_bundle_type: BundleType, indexed: Any, unboxing: Any) -> NativeValue:
    number = unboxing.pyapi.object_getattr_string(indexed, "address")
    address = unboxing.pyapi.long_as_longlong(number)
    unboxing.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle_type: BundleType, name: str) -> Any:
        return bundle_type.fields[name][1] if name in bundle_type.fields else None


@lower_getattr_generic(BundleType)
def _read_field(context: Any, builder: Any, bundle_type: BundleType, address: Any, name: str) -> Any:
    place, field_type = bundle_type.fields[name]
    if isinstance(field_type, BundleType):
        return builder.add(address, _ENTRY(8 * place))
    if field_type == types.int64:
        return _entry(builder, address, place)
    array = context.make_array(field_type)(context, builder)
    item_size = _ENTRY(context.get_abi_sizeof(context.get_data_type(field_type.dtype)))
    data = builder.inttoptr(_entry(builder, address, place), array.data.type)
    size = _entry(builder, address, place + 1)
    context.populate_array(array, data=data, shape=[size], strides=[item_size], itemsize=item_size, meminfo=None)
    return array._getvalue()


def _entry(builder: Any, address: Any, place: int) -> Any:
    """An index never changes during a call, so its entries need not be read again after a store."""
    pointer = builder.inttoptr(builder.add(address, _ENTRY(8 * place)), _ENTRY.as_pointer())
    entry = builder.load(pointer)
    entry.set_metadata("invariant.load", builder.module.add_metadata([]))
    return entry


def bundle_reader(layout: type) -> Any:
    """Return a function for kernels that takes the address of an index, and gives the bundle of this layout."""

    def type_call(_typing: Any, _address: Any) -> Any:
        return _type_of_field(layout)(types.int64), lambda _context, _builder, _signature, arguments: arguments[0]

    return intrinsic(type_call)
