"""Vectors of bytes for numba, which the compiler keeps in the processor's SIMD registers.

They are LLVM's own vectors, so they suit any processor. Left to itself, numba goes through memory
between any two loops, and the stereo matcher takes four times as long.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numbas_intrinsic
from numba.extending import models, register_model

BYTE, WORD = ir.IntType(8), ir.IntType(32)
GROUP = 64
# Callers leave out the first argument, which is the compiler's own.
intrinsic: Callable[[Callable[..., Any]], Any] = numbas_intrinsic


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes({count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        vector = ir.VectorType(BYTE, kind.count)
        super().__init__(manager, kind, vector)  # type: ignore[no-untyped-call]


def _splat(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(BYTE, count), None)
    one = builder.insert_element(empty, builder.trunc(value, BYTE), WORD(0))
    return builder.shuffle_vector(one, empty, ir.Constant(ir.VectorType(WORD, count), None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), ir.VectorType(BYTE, count).as_pointer())


@intrinsic
def filled(_: Any, groups: Any, value: Any) -> Any:
    """`groups` is a tuple with an item for each 64 lanes, since their number must be in a type."""
    count = GROUP * len(groups)
    return Lanes(count)(groups, value), lambda _, builder, __, given: _splat(
        builder, given[1], count
    )


@intrinsic
def load(_: Any, groups: Any, array: Any, at: Any) -> Any:
    """From a flat array of bytes. Nothing checks its bounds."""
    count = GROUP * len(groups)

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        address = _address(context, builder, array, given[1], given[2], count)
        return builder.load(address, typ=ir.VectorType(BYTE, count), align=1)

    return Lanes(count)(groups, array, types.intp), build


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(
            given[2], _address(context, builder, array, given[0], given[1], lanes.count), align=1
        )

    return types.none(array, types.intp, lanes), build


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return one(one, other), lambda _, builder, __, given: operation(builder, *given)

    return intrinsic(typed)


plus = _lane_by_lane(lambda builder, a, b: builder.add(a, b))
minus = _lane_by_lane(lambda builder, a, b: builder.sub(a, b))
smaller = _lane_by_lane(
    lambda builder, a, b: builder.select(builder.icmp_unsigned("<", a, b), a, b)
)
differing_bits = _lane_by_lane(
    lambda builder, a, b: _call(builder, f"llvm.ctpop.v{a.type.count}i8", a.type, builder.xor(a, b))
)


@intrinsic
def least(_: Any, lanes: Any) -> Any:
    name = f"llvm.vector.reduce.umin.v{lanes.count}i8"
    return types.uint8(lanes), lambda _, builder, __, given: _call(builder, name, BYTE, *given)


@intrinsic
def first_with(_: Any, lanes: Any, value: Any) -> Any:
    """The number of the first lane that has it."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        is_same = builder.icmp_unsigned("==", given[0], _splat(builder, given[1], lanes.count))
        bits = builder.bitcast(is_same, ir.IntType(lanes.count))
        zeros = _call(builder, f"llvm.cttz.i{lanes.count}", bits.type, bits, ir.IntType(1)(0))
        return builder.trunc(zeros, WORD)

    return types.int32(lanes, value), build


@intrinsic
def least_beside(_: Any, lanes: Any, beyond: Any) -> Any:
    """For each lane, the smaller of its two neighbours. `beyond` stands past either end."""
    count = lanes.count

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        orders = [2 * count - 1, *range(count - 1)], list(range(1, count + 1))
        below, above = (
            builder.shuffle_vector(*given, ir.Constant(ir.VectorType(WORD, count), order))
            for order in orders
        )
        return builder.select(builder.icmp_unsigned("<", below, above), below, above)

    return lanes(lanes, beyond), build


@intrinsic
def replaced(_: Any, lanes: Any, first: Any, span: Any, others: Any) -> Any:
    """With `others` in `span` lanes from `first` on."""
    count = lanes.count

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        numbers = ir.Constant(ir.VectorType(BYTE, count), list(range(count)))
        offsets = builder.sub(numbers, _splat(builder, given[1], count))
        is_inside = builder.icmp_unsigned("<", offsets, _splat(builder, given[2], count))
        return builder.select(is_inside, given[3], given[0])

    return lanes(lanes, first, span, others), build


@intrinsic
def word_at(_: Any, array: Any, at: Any) -> Any:
    """Four bytes of a flat array, from any place in it, as a little-endian number."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        address = _address(context, builder, array, given[0], given[1], 4)
        return builder.load(builder.bitcast(address, WORD.as_pointer()), typ=WORD, align=1)

    return types.uint32(array, types.intp), build
