"""SIMD: arithmetic on many of a die's corners, edges or faces in one instruction.

LLVM does not vectorize a loop as short as 20 corners, so its vector type is offered here directly. Lanes are
in single precision, which is good to a nanometre across a die. They only choose what to look at exactly.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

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


LANES_TYPE = _LanesType()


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


_L, _F, _I = LANES_TYPE, types.float64, types.int64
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
