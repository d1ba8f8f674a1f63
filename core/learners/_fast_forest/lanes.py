"""Sixteen numbers at once, for numba code. LLVM turns these into whatever vector instructions the processor has.

`load` gives a row of lanes, which supports `+ - * / & | >>` with lanes or a scalar on the right.

Each function is a numba intrinsic. Numba calls it with the *types* of the arguments, and it returns their signature
and a function `emit`, which writes the LLVM instructions for their values.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
INTEGER_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "sdiv",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.rshift: "lshr",
}
FLOAT_INSTRUCTIONS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
vectorised: Any = intrinsic


class Lanes(types.Type):
    """Numba's type for `LANES` numbers of one `dtype`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """Lanes are held as one LLVM vector."""

    def __init__(self, manager: Any, lanes_type: Lanes) -> None:
        element = manager.lookup(lanes_type.dtype).get_value_type()
        super().__init__(manager, lanes_type, ir.VectorType(element, LANES))


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any, lanes_type: Lanes) -> Any:
    """Lanes as they are, or a scalar in every lane."""
    if isinstance(value_type, Lanes):
        return value
    scalar = context.cast(builder, value, value_type, lanes_type.dtype)
    vector = context.get_value_type(lanes_type)(None)
    for lane in range(LANES):
        vector = builder.insert_element(vector, scalar, ir.IntType(32)(lane))
    return vector


def _row_address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    pointer_type = context.get_value_type(Lanes(array_type.dtype)).as_pointer()
    return builder.gep(builder.bitcast(data, pointer_type), [row])


@vectorised
def load(typing: Any, array: Any, row: Any) -> Any:
    """`array[row * LANES : (row + 1) * LANES]` of a flat, contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, array, *arguments), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@vectorised
def store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Write lanes to where `load` reads them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array_value, row_value, lanes_value = arguments
        builder.store(lanes_value, _row_address(context, builder, array, array_value, row_value), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@vectorised
def filled(typing: Any, value: Any) -> Any:
    """A scalar in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[0], value, signature.return_type)

    return Lanes(value)(value), emit


@vectorised
def as_float(typing: Any, lanes: Any) -> Any:
    """Integers that fit into 32 bits, converted to float32. Many processors are slow to convert wider ones."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow = builder.trunc(arguments[0], ir.VectorType(ir.IntType(32), LANES))
        return builder.sitofp(narrow, context.get_value_type(signature.return_type))

    return Lanes(types.float32)(lanes), emit


@vectorised
def as_bits(typing: Any, floats: Any, like: Any) -> Any:
    """The bits of floats, as integers of the type of `like`. Floats that are not negative keep their order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(32), LANES))
        return builder.sext(bits, arguments[1].type)

    return like(floats, like), emit


@vectorised
def maximum(typing: Any, first: Any, second: Any) -> Any:
    """The higher integer in each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *arguments), *arguments)

    return first(first, first), emit


@vectorised
def below(typing: Any, first: Any, second: Any) -> Any:
    """-1 in the lanes where `first` is lower, and 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(builder.icmp_signed("<", *arguments), arguments[0].type)

    return first(first, first), emit


@vectorised
def ones(typing: Any, word: Any) -> Any:
    """How many bits of one integer are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


def _define_operator(operation: Any) -> None:
    @vectorised
    def apply(typing: Any, left: Any, right: Any) -> Any:
        instructions = FLOAT_INSTRUCTIONS if isinstance(left.dtype, types.Float) else INTEGER_INSTRUCTIONS

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            right_lanes = _broadcast(context, builder, arguments[1], right, left)
            return getattr(builder, instructions[operation])(arguments[0], right_lanes)

        return left(left, right), emit

    # Numba wants these two to have the same signature, annotations included.
    def implementation(left: Any, right: Any) -> Any:
        return apply(left, right)

    @overload(operation)
    def choose_implementation(left: Any, right: Any) -> Any:
        return implementation if isinstance(left, Lanes) else None


for _operation in INTEGER_INSTRUCTIONS:
    _define_operator(_operation)
