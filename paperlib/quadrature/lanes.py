"""A numba type for eight float32 numbers that move through arithmetic together (SIMD).

Left to itself the compiler does not vectorise loops as short as one quadrature panel. Every
operation here is one IEEE operation a lane, so all processors give the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    """numba looks up a type's machine layout by its class."""


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, type_: models.PrimitiveModel(manager, type_, _VECTOR))


def _as_vector(context: Any, builder: Any, value: Any, type_: Any) -> Any:
    """Lanes as they are; a plain number rounded to float32 and copied to every lane."""
    if type_ == _LANES:
        return value
    number, vector = context.cast(builder, value, type_, types.float32), _VECTOR(ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _lanewise(emit: Callable[..., Any]) -> Any:
    """Make a compiled function of two operands from the instructions that `emit` writes."""

    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(values, signature.args, strict=True)
            return emit(builder, *(_as_vector(context, builder, *each) for each in operands))

        return _LANES(x, y), generate

    return apply


def _overload_operator(symbol: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _lanewise(emit)
    overload(symbol, jit_options={"forceinline": True})(
        lambda x, y: (lambda x, y: apply(x, y)) if _LANES in (x, y) else None
    )


_overload_operator(operator.add, ir.IRBuilder.fadd)
_overload_operator(operator.sub, ir.IRBuilder.fsub)
_overload_operator(operator.mul, ir.IRBuilder.fmul)
_overload_operator(operator.truediv, ir.IRBuilder.fdiv)

maximum = _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
# 1 in the lanes where x > y, and 0 in the others.
exceeds = _lanewise(lambda builder, x, y: builder.uitofp(builder.fcmp_ordered(">", x, y), _VECTOR))


def _address(context: Any, builder: Any, array: Any, type_: Any) -> Any:
    data = context.make_array(type_)(context, builder, array).data
    return builder.bitcast(data, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any) -> Any:
    """Read lanes from a contiguous array of eight float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], array), align=4)

    return _LANES(array), generate


@intrinsic
def store(_: Any, array: Any, lanes: Any) -> Any:
    """Write lanes, or one number eight times, to a contiguous array of eight float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _as_vector(context, builder, values[1], lanes)
        builder.store(vector, _address(context, builder, values[0], array), align=4)

    return types.void(array, lanes), generate
