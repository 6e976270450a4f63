"""A numba type for a short vector held in SIMD registers, with elementwise arithmetic.

LLVM vectorizes a kernel sum by itself only if the dimension and the polynomial degree are
constants, which would require a compilation for each of their values.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

VECTOR_BYTES = 256  # four AVX-512 or eight AVX2 registers, which hides instruction latency


class SimdVector(types.Type):
    """The numba type of `VECTOR_BYTES` bytes of `dtype` values."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"SimdVector({dtype})")
        self.dtype, self.lane_count = dtype, 8 * VECTOR_BYTES // dtype.bitwidth


@register_model(SimdVector)
class _SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: SimdVector) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.lane_count))


@intrinsic
def load_vector(_: Any, array: Any, start: Any) -> Any:
    """Return the vector that begins at `array.flat[start]`."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_get_pointer(context, builder, array, *values), align=1)

    return SimdVector(array.dtype)(array, types.intp), emit_code


@intrinsic
def store_vector(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write `vector` to `array`, beginning at `array.flat[start]`."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _get_pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, vector), emit_code


@intrinsic
def fill_vector(_: Any, array: Any, scalar: Any) -> Any:
    """Return a vector with `scalar` in every lane, in the dtype of `array`."""
    vector_type = SimdVector(array.dtype)

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast_value(context, builder, values[1], scalar, vector_type)

    return vector_type(array, scalar), emit_code


def sqrt(vector: Any) -> Any:
    """Return the square root of each lane."""


def select_less(a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """Return `if_less if a < b else otherwise` in each lane."""


def reduce_min(vector: Any) -> Any:
    """Return the minimum over the lanes."""


def _get_pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    element = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])
    vector_type = context.get_value_type(SimdVector(array_type.dtype))
    return builder.bitcast(element, vector_type.as_pointer())


def _broadcast_value(
    context: Any, builder: Any, value: Any, value_type: Any, vector_type: SimdVector
) -> Any:
    if isinstance(value_type, SimdVector):
        return value
    undefined, int32 = context.get_value_type(vector_type)(ir.Undefined), ir.IntType(32)
    scalar = context.cast(builder, value, value_type, vector_type.dtype)
    zero_indices = ir.VectorType(int32, vector_type.lane_count)(None)
    return builder.shuffle_vector(
        builder.insert_element(undefined, scalar, int32(0)), undefined, zero_indices
    )


def _register_operation(
    function: Any, emit_code: Callable[..., Any], arity: int, is_reduction: bool = False
) -> None:
    """Implement `function` for a vector and further arguments that are vectors or scalars."""

    def infer_type(first: Any) -> Any:
        if not isinstance(first, SimdVector):
            return None
        return first.dtype if is_reduction else first

    def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = (
            _broadcast_value(context, builder, value, value_type, signature.args[0])
            for value, value_type in zip(values, signature.args, strict=True)
        )
        return emit_code(builder, *operands)

    # numba inspects the signature of a typer, so each arity needs its own.
    typers = {1: infer_type, 2: lambda a, b: infer_type(a), 4: lambda a, b, c, d: infer_type(a)}
    type_callable(function)(lambda _: typers[arity])
    lower_builtin(function, SimdVector, *[types.Any] * (arity - 1))(lower_call)


def _call_llvm(builder: Any, name: str, return_type: Any, vector: Any, **options: Any) -> Any:
    symbol = f"llvm.{name}.v{vector.type.count}{vector.type.element.intrinsic_name}"
    function = builder.module.globals.get(symbol)
    if function is None:
        function = ir.Function(builder.module, ir.FunctionType(return_type, [vector.type]), symbol)
    return builder.call(function, [vector], **options)


_FLAGS = ("contract",)  # allows fused multiply-add, but no reordering
_register_operation(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), 2)
_register_operation(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS), 2)
_register_operation(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS), 2)
_register_operation(sqrt, lambda builder, a: _call_llvm(builder, "sqrt", a.type, a), 1)
_register_operation(
    select_less,
    lambda builder, a, b, c, d: builder.select(builder.fcmp_ordered("<", a, b), c, d),
    4,
)
_register_operation(
    reduce_min,
    lambda builder, a: _call_llvm(
        builder, "vector.reduce.fmin", a.type.element, a, fastmath=("nnan",)
    ),
    1,
    is_reduction=True,
)
