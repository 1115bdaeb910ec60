"""What the engine adds to numba: how its functions are compiled, SIMD, and structs passed by address."""

import operator
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing import templates
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_jitable,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# The engine allocates nothing, so it needs no reference counts. There is no `fastmath`, which would let
# two compilations of one source round differently, and a stored run would then not replay.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
KERNEL_OPTIONS = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Let compiled code call `function`. It is compiled along with the first kernel that does."""
    register_jitable(**OPTIONS)(function)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for the few that run in every event and gain from it. Each makes compiling slower."""
    register_jitable(**OPTIONS, forceinline=True)(function)
    return function


# --- SIMD: arithmetic on many of a die's corners, edges or faces in one instruction.
# LLVM does not vectorize a loop as short as 20 corners, so its vector type is offered here directly. Lanes
# are in single precision, which is good to a nanometre across a die. They only choose what to look at
# exactly.

WIDTH = 16
_FLOATS, _INDICES = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


class Lanes:
    """`WIDTH` numbers. A float beside it counts for every lane, and a comparison gives one bit a lane."""

    if TYPE_CHECKING:

        def __add__(self, other: "Lanes | float") -> "Lanes": ...
        def __sub__(self, other: "Lanes | float") -> "Lanes": ...
        def __mul__(self, other: "Lanes | float") -> "Lanes": ...
        def __truediv__(self, other: "Lanes | float") -> "Lanes": ...
        def __lt__(self, other: "Lanes | float") -> int: ...
        def __gt__(self, other: "Lanes | float") -> int: ...


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES_TYPE = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _FLOATS)


def _as_lanes(builder: Any, value: Any) -> Any:
    if not isinstance(value.type, ir.DoubleType):
        return value
    first = builder.insert_element(_FLOATS(None), builder.fptrunc(value, ir.FloatType()), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _define(function: Any, result: Any, emit: Callable[..., Any], *signatures: tuple[Any, ...]) -> None:
    """Compile calls of `function` to what `emit` builds from their arguments, floats being spread."""

    def type_call(*arguments: Any) -> Any:
        return result if arguments in signatures else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *(_as_lanes(builder, value) for value in arguments))

    typers = (lambda a: type_call(a), lambda a, b: type_call(a, b), lambda a, b, c: type_call(a, b, c))
    type_callable(function)(lambda context: typers[len(signatures[0]) - 1])
    for signature in signatures:
        lower_builtin(function, *signature)(lower)


def _instruction(result: Any, emit: Callable[..., Any], *signatures: tuple[Any, ...]) -> Any:
    """A function that exists only in compiled code, where it is an instruction or a few."""

    def function(*arguments: Any) -> Any:
        raise NotImplementedError

    _define(function, result, emit, *signatures)
    return function


def _of_each(builder: Any, lanes: Any, function: str) -> Any:
    kind, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.{function}.v{WIDTH}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [lanes])


def _compared(builder: Any, a: Any, b: Any, sign: str) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(sign, a, b), ir.IntType(WIDTH)), ir.IntType(64))


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _extracted(builder: Any, lanes: Any, lane: Any) -> Any:
    return builder.fpext(builder.extract_element(lanes, lane), ir.DoubleType())


def _reduced(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    """Halves are folded onto each other, until the first lane has met them all."""
    half = WIDTH
    while half := half // 2:
        swapped = builder.shuffle_vector(lanes, lanes, _INDICES([lane ^ half for lane in range(WIDTH)]))
        lanes = combine(builder, lanes, swapped)
    return _extracted(builder, lanes, ir.IntType(32)(0))


def _chosen(builder: Any, bits: Any, a: Any, b: Any) -> Any:
    flags = builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
    return builder.select(flags, a, b)


_L, _F, _I = _LANES_TYPE, types.float64, types.int64
_PAIRS = (_L, _L), (_L, _F)
_define(operator.add, _L, ir.IRBuilder.fadd, *_PAIRS)
_define(operator.sub, _L, ir.IRBuilder.fsub, *_PAIRS)
_define(operator.mul, _L, ir.IRBuilder.fmul, *_PAIRS)
_define(operator.truediv, _L, ir.IRBuilder.fdiv, *_PAIRS)
_define(operator.lt, _I, partial(_compared, sign="<"), *_PAIRS)
_define(operator.gt, _I, partial(_compared, sign=">"), *_PAIRS)

spread: Callable[[float], Lanes] = _instruction(_L, lambda builder, a: a, (_F,))
square_root: Callable[[Lanes], Lanes] = _instruction(_L, partial(_of_each, function="sqrt"), (_L,))
magnitude: Callable[[Lanes], Lanes] = _instruction(_L, partial(_of_each, function="fabs"), (_L,))
least: Callable[[Lanes], float] = _instruction(_F, partial(_reduced, combine=_lesser), (_L,))
greatest: Callable[[Lanes], float] = _instruction(_F, partial(_reduced, combine=_greater), (_L,))
at_least: Callable[[Lanes, Lanes | float], Lanes] = _instruction(_L, _greater, *_PAIRS)
at_most: Callable[[Lanes, Lanes | float], Lanes] = _instruction(_L, _lesser, *_PAIRS)
# As in numpy: the first lanes where their bits are set, and otherwise the second.
where: Callable[[int, Lanes, Lanes | float], Lanes] = _instruction(_L, _chosen, (_I, _L, _L), (_I, _L, _F))
in_lane: Callable[[Lanes, int], float] = _instruction(_F, _extracted, (_L, _I))
# The lowest bit that is set. `bits &= bits - 1` then clears it.
first_lane: Callable[[int], int] = _instruction(_I, partial(ir.IRBuilder.cttz, flag=cgutils.true_bit), (_I,))


# --- Structs and lists, as in C, which Python fills as numpy arrays and compiled code reads by address.
# numba's own records cannot hold a tuple or an array of any length, and a tuple of arrays is copied in every
# call. A struct is one pointer, so a function can take a whole die, or the whole board, at no cost.

Item = TypeVar("Item")
Structs = NDArray[np.void]


class Struct:
    """A subclass's annotations are its fields: numbers, named tuples, `Lanes`, structs and lists."""


class List(Struct, Generic[Item]):
    """Items in an array that Python owns. A loop over it also meets those that are added on the way."""

    address: int
    count: int
    capacity: int

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...
        def __setitem__(self, index: int, item: Item) -> None: ...
        def __iter__(self) -> Iterator[Item]: ...


def allocate(kind: Any, count: int = 1) -> Structs:
    """An array of zeroed structs, for Python to fill by the names of their fields."""
    return np.zeros(count, _dtype(kind))


def blocks_of(kind: type, **columns: NDArray[Any]) -> Structs:
    """Each column, (n,) or (n, 3), dealt into the lanes of as many blocks as it takes."""
    count = len(next(iter(columns.values())))
    indices = np.arange(-(-count // WIDTH) * WIDTH).reshape(-1, WIDTH)
    blocks = allocate(kind, len(indices))
    for name, column in columns.items():
        blocks[name] = np.moveaxis(column[indices.clip(max=count - 1)], 1, -1)
    blocks["first"] = indices[:, 0]
    blocks["used"] = np.sum((indices < count) << np.arange(WIDTH), axis=1)
    return blocks


def list_of(items: NDArray[Any], count: int | None = None) -> tuple[int, int, int]:
    """The value for a `List` field, full unless `count` says. The caller must keep `items` alive."""
    return items.ctypes.data, len(items) if count is None else count, len(items)


@cache
def _fields(kind: Any) -> dict[str, Any]:
    return get_type_hints(get_origin(kind) or kind)


def _is_struct(kind: Any) -> bool:
    return issubclass(get_origin(kind) or kind, Struct)


@cache
def _dtype(kind: Any) -> np.dtype[Any]:
    if _is_struct(kind):
        return np.dtype([(name, _dtype(field)) for name, field in _fields(kind).items()], align=True)
    if issubclass(kind, tuple):
        part = _dtype(next(iter(_fields(kind).values())))
        return np.dtype((part.base, (len(_fields(kind)), *part.shape)))
    if kind is Lanes:
        return np.dtype((np.float32, (WIDTH,)))
    return np.dtype(np.int64 if issubclass(kind, IntEnum) else kind)


def _numba_type(kind: Any) -> Any:
    if _is_struct(kind):
        return _ListType(kind) if get_origin(kind) is List else _StructType(kind)
    if issubclass(kind, tuple):
        return types.NamedUniTuple(_numba_type(next(iter(_fields(kind).values()))), len(_fields(kind)), kind)
    if issubclass(kind, IntEnum):
        return types.IntEnumMember(kind, types.int64)
    return {float: types.float64, int: types.int64, bool: types.boolean, Lanes: _LANES_TYPE}[kind]


class _StructType(types.Type):
    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__("_".join(each.__name__ for each in (kind, *get_args(kind))))


class _ListType(_StructType, types.IterableType):
    @property
    def item(self) -> Any:
        return get_args(self.kind)[0]

    @property
    def iterator_type(self) -> Any:
        return _IteratorType(self)


class _IteratorType(types.SimpleIteratorType):
    def __init__(self, items: _ListType) -> None:
        self.items = items
        super().__init__(f"iter({items})", _numba_type(items.item))


register_model(_StructType)(models.OpaqueModel)
register_model(_ListType)(models.OpaqueModel)


@register_model(_IteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: _IteratorType) -> None:
        members = [("items", iterator.items), ("index", types.EphemeralPointer(types.int64))]
        super().__init__(manager, iterator, members)


def _read(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    """A struct within another is its own address, so that changes to it are made in place."""
    if _is_struct(kind):
        return pointer
    typed = builder.bitcast(pointer, context.get_data_type(_numba_type(kind)).as_pointer())
    return context.unpack_value(builder, _numba_type(kind), typed, align=1)


def _write(context: Any, builder: Any, kind: Any, pointer: Any, value: Any, given: Any) -> None:
    """A struct is copied."""
    if _is_struct(kind):
        cgutils.raw_memcpy(builder, pointer, value, ir.IntType(64)(_dtype(kind).itemsize), 1)
        return
    typed = builder.bitcast(pointer, context.get_data_type(_numba_type(kind)).as_pointer())
    value = context.cast(builder, value, given, _numba_type(kind))
    context.pack_value(builder, _numba_type(kind), value, typed, align=1)


def _field_address(builder: Any, struct: Any, value: Any, name: str) -> Any:
    fields: Any = _dtype(struct.kind).fields
    offset = fields[name][1]
    return builder.gep(value, [ir.IntType(64)(offset)], inbounds=True)


@templates.infer_getattr
class _FieldTypes(templates.AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return _numba_type(_fields(struct.kind)[name])


@lower_getattr_generic(_StructType)
def _get_field(context: Any, builder: Any, struct: _StructType, value: Any, name: str) -> Any:
    return _read(context, builder, _fields(struct.kind)[name], _field_address(builder, struct, value, name))


@lower_setattr_generic(_StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, given), (target, value) = signature.args, arguments
    pointer = _field_address(builder, struct, target, name)
    _write(context, builder, _fields(struct.kind)[name], pointer, value, given)


def _item_address(context: Any, builder: Any, items: _ListType, value: Any, index: Any) -> Any:
    if config.BOUNDSCHECK:
        capacity = _get_field(context, builder, items, value, "capacity")
        cgutils.do_boundscheck(context, builder, index, capacity)
    first = builder.inttoptr(_get_field(context, builder, items, value, "address"), cgutils.voidptr_t)
    return builder.gep(first, [builder.mul(index, index.type(_dtype(items.item).itemsize))], inbounds=True)


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    return lambda items, index: _numba_type(items.item) if isinstance(items, _ListType) else None


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda items, index, item: types.none if isinstance(items, _ListType) else None


@lower_builtin(operator.getitem, _ListType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    items = signature.args[0]
    return _read(context, builder, items.item, _item_address(context, builder, items, *arguments))


@lower_builtin(operator.setitem, _ListType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (items, _, given), (value, index, item) = signature.args, arguments
    _write(context, builder, items.item, _item_address(context, builder, items, value, index), item, given)
    return context.get_dummy_value()


@lower_builtin("getiter", _ListType)
def _start_loop(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.items = arguments[0]
    iterator.index = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
    return iterator._getvalue()


@lower_builtin("iternext", _IteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    iterator, items = context.make_helper(builder, signature.args[0], arguments[0]), signature.args[0].items
    index = builder.load(iterator.index)
    is_left = builder.icmp_signed("<", index, _get_field(context, builder, items, iterator.items, "count"))
    result.set_valid(is_left)
    with builder.if_then(is_left):
        address = _item_address(context, builder, items, iterator.items, index)
        result.yield_(_read(context, builder, items.item, address))
        builder.store(builder.add(index, index.type(1)), iterator.index)


def reader_of(kind: type[Item]) -> Callable[[int], Item]:
    """A function with which compiled code turns an address into the struct that Python filled there."""

    @intrinsic
    def at(typing: Any, address: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], cgutils.voidptr_t)

        return _numba_type(kind)(types.int64), lower

    return cast("Callable[[int], Item]", at)
