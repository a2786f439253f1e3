"""Eight numbers in one register, for loops that Numba does not turn into vector instructions by itself.

They are LLVM's generic vectors, so they compile for any processor, and only kernels can use them. Nothing
checks bounds: an array needs room for all lanes after the last place that is loaded or stored.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 8


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Register(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the lanes that start in an array, the first argument, at a place, the second."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = context.get_value_type(_Lanes(signature.args[0].dtype))
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """`array[at : at + WIDTH]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _Lanes(array.dtype)(array, types.uint64), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array[at : at + WIDTH] = lanes`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, types.uint64, _Lanes(array.dtype)), generate


@intrinsic
def scaled(_: Any, lanes: Any, factor: Any) -> Any:
    """`lanes * factor`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _repeated(builder, arguments[1]))

    return lanes(lanes, lanes.dtype), generate


@intrinsic
def where_equal(_: Any, keys: Any, key: Any, value: Any, lanes: Any) -> Any:
    """`np.where(keys == key, value, lanes)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        equal = builder.icmp_signed("==", arguments[0], _repeated(builder, arguments[1]))
        return builder.select(equal, _repeated(builder, arguments[2]), arguments[3])

    return lanes(keys, keys.dtype, lanes.dtype, lanes), generate


@intrinsic
def sum_of_first(_: Any, lanes: Any, count: Any) -> Any:
    """`lanes[:count].sum()`, of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, places = arguments[0].type, ir.VectorType(ir.IntType(64), WIDTH)(list(range(WIDTH)))
        counted = builder.icmp_signed("<", places, _repeated(builder, arguments[1]))
        kind = ir.FunctionType(vector.element, [vector.element, vector])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f64")
        kept = builder.select(counted, arguments[0], vector(None))
        return builder.call(add, [vector.element(-0.0), kept], fastmath=("reassoc",))

    return types.float64(_Lanes(types.float64), types.int64), generate
