"""Named tuples that compiled code passes by address.

Numba passes a tuple as all of its parts, and an array is seven of them. Each call on a world
would copy some two hundred values, and most of compiling would go into those copies.
"""

import hashlib
from functools import cache
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from .compiled import address_of, borrowing, type_of

Kind = TypeVar("Kind", bound=type)
_WORD, _ADDRESS = ir.IntType(64), ir.IntType(64).as_pointer()
_HELD_WORDS = 512


class Reference(types.Type):
    """The address of a tuple's fields, which lie side by side, those of inner ones among them."""

    def __init__(self, instance_class: Any, kinds: tuple[Any, ...]) -> None:
        self.instance_class, self.types = instance_class, kinds
        self.fields = dict(zip(instance_class._fields, kinds, strict=True))
        # Numba spells out a type's name wherever it can, so this one is short.
        whole = f"{type(self)} {instance_class} {self.fields}"
        digest = hashlib.sha256(whole.encode()).hexdigest()[:16]
        super().__init__(f"{instance_class.__name__}_{digest}")


class _HeldReference(Reference):
    """Python passes the address itself."""


def by_reference(kind: Kind) -> Kind:
    """Compiled code may read the fields of such a tuple by name and pass it on, and no more."""

    @extending.typeof_impl.register(kind)
    def _(value: Any, context: Any) -> Reference | None:
        kinds = tuple(extending.typeof_impl(field, context) for field in value)
        return None if None in kinds else _reference(Reference, kind, kinds)

    return kind


class Held(int):
    """The address of a tuple that is laid out once for all calls. It keeps the arrays alive."""

    def __new__(cls, contents: Any) -> "Held":
        words = np.zeros(_HELD_WORDS, np.int64)
        held = super().__new__(cls, words.ctypes.data)
        vars(held)["_words"] = words
        held.hold(contents)
        return held

    def hold(self, contents: Any) -> None:
        """Put a tuple of the same types in its place."""
        kind = type_of(contents)
        _lay_out(int(self), contents)
        self._contents = contents
        self._numba_type_ = _reference(_HeldReference, kind.instance_class, kind.types)


_reference = cache(lambda sort, instance_class, kinds: sort(instance_class, kinds))
extending.typeof_impl.register(Held)(lambda held, _: held._numba_type_)


@extending.register_model(Reference)
@extending.register_model(_HeldReference)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, _ADDRESS)


def _offsets(context: Any, kind: Reference) -> list[int]:
    """In words: where each field begins, and where the last ends."""
    return [0, *np.cumsum([_words(context, field) for field in kind.types]).tolist()]


_sizes: dict[Any, int] = {}


def _words(context: Any, kind: Any) -> int:
    if kind not in _sizes:
        if isinstance(kind, Reference):
            _sizes[kind] = _offsets(context, kind)[-1]
        else:
            _sizes[kind] = -(-context.get_abi_sizeof(context.get_value_type(kind)) // 8)
    return _sizes[kind]


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@extending.lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    field, offset = kind.fields[name], _offsets(context, kind)[list(kind.fields).index(name)]
    address = builder.gep(address, [_WORD(offset)], inbounds=True)
    if isinstance(field, Reference):
        return address
    value = builder.load(builder.bitcast(address, context.get_value_type(field).as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    if context.enable_nrt:
        context.nrt.incref(builder, field, value)
    return value


@extending.unbox(Reference)
def _unbox(kind: Reference, python_tuple: Any, c: Any) -> Any:
    with c.builder.goto_entry_block():
        start = c.builder.alloca(_WORD, _words(c.context, kind))
    counted: list[tuple[Any, Any]] = []
    _fill(c, kind, python_tuple, start, counted)

    def release() -> None:
        for field, address in counted if c.context.enable_nrt else ():
            c.context.nrt.decref(c.builder, field, c.builder.load(address))

    return extending.NativeValue(start, is_error=c.pyapi.c_api_error(), cleanup=release)


def _fill(c: Any, kind: Reference, python_tuple: Any, start: Any, counted: list[Any]) -> None:
    """Numba has checked the types, so the commonest fields can do without its lengthy code."""
    python, builder = c.pyapi, c.builder
    for index, offset in enumerate(_offsets(c.context, kind)[:-1]):
        field, item = kind.types[index], python.tuple_getitem(python_tuple, index)
        address = builder.gep(start, [_WORD(offset)], inbounds=True)
        if isinstance(field, Reference):
            _fill(c, field, item, address, counted)
            continue
        address = builder.bitcast(address, c.context.get_value_type(field).as_pointer())
        if field == types.float64:
            builder.store(python.float_as_double(item), address)
        elif isinstance(field, types.Array):
            adapt = (
                python.nrt_adapt_ndarray_from_python
                if c.context.enable_nrt
                else python.numba_array_adaptor
            )
            adapt(item, builder.bitcast(address, python.voidptr))
            counted.append((field, address))
        else:
            builder.store(c.unbox(field, item).value, address)
            counted.append((field, address))


@extending.unbox(_HeldReference)
def _unbox_held(kind: Reference, held: Any, c: Any) -> Any:
    return extending.NativeValue(c.builder.bitcast(c.pyapi.long_as_voidptr(held), _ADDRESS))


def _copy(_: Any, address: Any, kind: Any) -> Any:
    def copy(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        words = _words(context, kind)
        assert words <= _HELD_WORDS
        cgutils.memcpy(
            builder, builder.inttoptr(arguments[0], _ADDRESS), arguments[1], _WORD(words)
        )
        return context.get_dummy_value()

    return types.void(address, kind), copy


_copy_to: Any = extending.intrinsic(_copy)


@borrowing
def _lay_out(address: int, contents: Any) -> None:
    _copy_to(address, contents)


class Callback:
    """Kernels of one signature, after a first argument that is `Held`, called by their address."""

    def __init__(self, signature: Any) -> None:
        self._kinds, returned = signature.args, signature.return_type

        def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            kinds = (types.voidptr, *self._kinds)
            shape = context.call_conv.get_function_type(returned, kinds)
            kernel = builder.inttoptr(arguments[0], shape.as_pointer())
            held = builder.inttoptr(arguments[1], cgutils.voidptr_t)
            values = [held, *cgutils.unpack_tuple(builder, arguments[2])]
            status, value = context.call_conv.call_function(
                builder, kernel, returned, kinds, values
            )
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return value

        typed = returned(types.int64, types.int64, types.Tuple(self._kinds))
        self.call: Any = extending.intrinsic(lambda _, kernel, held, others: (typed, call))

    def address(self, kernel: Any, held: Held) -> int:
        return address_of(kernel, held._numba_type_, *self._kinds)
