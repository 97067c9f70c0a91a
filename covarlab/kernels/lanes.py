"""Short vectors for Numba kernels, so that one pass over the rows serves many columns at once.

`load` gives a vector, the operators work lane by lane (a scalar is repeated), and `store` writes one back.
LLVM turns them into whatever vector instructions the processor has. Offsets count elements of the flattened,
contiguous array, and are not checked: callers pad their arrays.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from covarlab.work import kernel


class Lanes(types.Type):
    """The Numba type of `width` values of `dtype`."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def padded(array: np.ndarray, multiple: int, value: int = 0) -> np.ndarray:
    """A contiguous copy whose last axis is filled with `value` up to a multiple of `multiple`."""
    widths = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % multiple)]
    return np.ascontiguousarray(np.pad(array, widths, constant_values=value))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lanes: Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` (a constant) elements from `offset`."""
    lanes = Lanes(array.dtype, width.literal_value)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], lanes), align=1)

    return lanes(array, types.intp, width), build


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write a vector at `offset`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], lanes), align=1)

    return types.void(array, types.intp, lanes), build


@intrinsic(prefer_literal=True)
def repeat(_: Any, value: Any, width: Any) -> Any:
    """A vector of `width` (a constant) copies of a scalar."""
    lanes = Lanes(value, width.literal_value)
    return lanes(value, width), lambda context, builder, _, args: _spread(context, builder, args[0], value, lanes)


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask is set, and `no` in the others."""
    lanes = yes if isinstance(yes, Lanes) else Lanes(yes, mask.width)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        choices = _spread(context, builder, args[1], yes, lanes), _spread(context, builder, args[2], no, lanes)
        return builder.select(args[0], *choices)

    return lanes(mask, yes, no), build


@intrinsic
def count(_: Any, mask: Any) -> Any:
    """The number of lanes that are set in a mask of 64."""
    return types.int64(mask), lambda _, builder, __, args: builder.ctpop(builder.bitcast(args[0], ir.IntType(64)))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        element = context.get_value_type(lanes.dtype)
        name = f"llvm.vector.reduce.fadd.v{lanes.width}f{lanes.dtype.bitwidth}"
        signature = ir.FunctionType(element, [element, args[0].type])
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, [element(0), args[0]], fastmath=("reassoc",))

    return lanes.dtype(lanes), build


def _define(function: Callable[..., Any], emit: Callable[..., Any], is_test: bool = False) -> None:
    """Make an operator work on lanes. `emit` takes LLVM's builder, both operands, and whether they are floats."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            a, b = _spread(context, builder, args[0], left, lanes), _spread(context, builder, args[1], right, lanes)
            return emit(builder, a, b, isinstance(lanes.dtype, types.Float))

        return (Lanes(types.boolean, lanes.width) if is_test else lanes)(left, right), build

    @overload(function, strict=False)
    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)
        return None


_FUSE = ("contract",)
_define(operator.add, lambda builder, a, b, _: builder.fadd(a, b, flags=_FUSE))
_define(operator.sub, lambda builder, a, b, _: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b, _: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b, _: builder.fdiv(a, b))
_define(
    operator.eq,
    lambda builder, a, b, real: (builder.fcmp_ordered if real else builder.icmp_unsigned)("==", a, b),
    is_test=True,
)
_define(operator.gt, lambda builder, a, b, _: builder.fcmp_ordered(">", a, b), is_test=True)


@intrinsic
def _split(_: Any, lanes: Any) -> Any:
    """(m, e) with x = m 2^e and √½ ≤ m < √2, for positive float64 lanes."""
    root_half, one, magic = np.array([math.sqrt(0.5), 1, 2**52]).view(np.int64).tolist()
    pair = types.UniTuple(lanes, 2)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        # Only AVX-512 shifts or converts signed 64-bit lanes, so e is read off the low bits of 2⁵² + 1023 + e.
        integers = ir.VectorType(ir.IntType(64), lanes.width)
        reals = args[0].type
        bits = builder.add(builder.bitcast(args[0], integers), integers(one - root_half))
        mantissa = builder.add(builder.and_(bits, integers(2**52 - 1)), integers(root_half))
        exponent = builder.bitcast(builder.or_(builder.lshr(bits, integers(52)), integers(magic)), reals)
        parts = builder.bitcast(mantissa, reals), builder.fsub(exponent, reals(2.0**52 + 1023))
        return context.make_tuple(builder, pair, parts)

    return pair(lanes), build


@kernel
def log2(x: Any) -> Any:
    """The logarithm of positive float64 lanes, to 1e-12, by the series of 2 atanh((m − 1) / (m + 1))."""
    mantissa, exponent = _split(x)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    t = s * s
    series = 1.0 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * (1 / 11 + t * (1 / 13))))))
    return exponent + s * series * (2 / math.log(2))


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """float32 lanes as float64."""
    wide = Lanes(types.float64, lanes.width)
    return wide(lanes), lambda context, builder, _, args: builder.fpext(args[0], context.get_value_type(wide))


@intrinsic
def _power_of_two(_: Any, lanes: Any) -> Any:
    """(2^k, x − k) for the whole number k nearest to x, in float32 lanes between −126 and 126."""
    pair = types.UniTuple(lanes, 2)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        integers = ir.VectorType(ir.IntType(32), lanes.width)
        reals = args[0].type
        biased = builder.fptosi(builder.fadd(args[0], reals(127.5)), integers)
        rest = builder.fsub(args[0], builder.sitofp(builder.sub(biased, integers(127)), reals))
        return context.make_tuple(builder, pair, [builder.bitcast(builder.shl(biased, integers(23)), reals), rest])

    return pair(lanes), build


@kernel
def exp(x: Any) -> Any:
    """e^x of float32 lanes at or below 0, to a relative (3 + |x|) × 1e-7.

    Below −40 it stays at e^−40, clear of denormals.
    """
    power, rest = _power_of_two(where(x > -40.0, x, -40.0) * (1 / math.log(2)))
    r = rest * math.log(2)
    return power * (1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))))))
