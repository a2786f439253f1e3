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
    assert signature.args[0].layout == "C", "Lanes need a contiguous array."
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
def load_until(_: Any, array: Any, at: Any, stop: Any) -> Any:
    """`array[at : at + WIDTH]`, with zeros from `stop` on. Those places are not read, and need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        vector = context.get_value_type(signature.return_type)
        places = ir.VectorType(ir.IntType(64), WIDTH)(list(range(WIDTH)))
        wanted = builder.icmp_signed("<", places, _repeated(builder, builder.sub(arguments[2], arguments[1])))
        given = [address, ir.IntType(32)(1), wanted, vector(None)]
        kind = ir.FunctionType(vector, [each.type for each in given])
        name = f"llvm.masked.load.v{WIDTH}{vector.element.intrinsic_name}.p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

    return _Lanes(array.dtype)(array, types.int64, types.int64), generate


@intrinsic
def summed(_: Any, lanes: Any) -> Any:
    """`lanes.sum()`, of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        kind = ir.FunctionType(vector.element, [vector.element, vector])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f64")
        return builder.call(add, [vector.element(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float64(_Lanes(types.float64)), generate
