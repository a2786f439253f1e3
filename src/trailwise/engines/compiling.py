"""How kernels are compiled. Importing this file imports Numba."""

import threading
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, event
from numba.extending import intrinsic

from trailwise.engines.progress import stage

_PLAIN = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Floats round as written, so a pair on the edge of a radius falls on the same side in every kernel.
# Further options go in brackets: `@kernel(inline="always")`.
kernel: Any = partial(njit, nogil=True, cache=True, **_PLAIN)

# Sums may be reordered, which lets loops compile to vector instructions. No flag assumes finite values.
_FASTMATH = {"fastmath": {"reassoc", "contract", "nsz"}}
fastmath_kernel = kernel(**_FASTMATH)
# Only kernels can call these. Without a way in from Python, they compile in less time. But each
# level of calls optimises all below it again, so keep them shallow, and let Python call the steps in turn.
subkernel = njit(no_cpython_wrapper=True, **_PLAIN, **_FASTMATH)

unsigned: Any = np.uint64  # An unsigned index spares each access the test for counting from the end.

AHEAD = 24  # How many turns of a loop ahead to prefetch.


class _Compiling(event.Listener, threading.local):  # type: ignore[misc]
    """Shows the compiling of a kernel, and of all that it calls, as one stage. Others' functions get none."""

    def __init__(self) -> None:
        self.depth, self.shown = 0, ExitStack()

    def on_start(self, started: Any) -> None:
        if not self.depth and str(started.data["dispatcher"].py_func.__module__).startswith("trailwise."):
            self.shown.enter_context(stage("Compiling, on first use only"))
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if not self.depth:
            self.shown.close()


event.register("numba:compile", _Compiling())


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading `array.flat[at]`. Without this, each look-up in a large table waits for memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word, address = ir.IntType(32), builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        load = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(load, [address, word(0), word(3), word(1)])

    return types.void(array, at), generate


@intrinsic
def borrowed(_: Any, arrays: Any) -> Any:
    """A tuple of a kernel's own arguments, whose slices count no references. They must not outlive the call.

    Threads that slice the same array otherwise wait for each other at its counter.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        views = []
        for kind, value in zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True):
            views.append(view := context.make_array(kind)(context, builder, value))
            view.meminfo = view.meminfo.type(None)
        return context.make_tuple(builder, arrays, [view._getvalue() for view in views])

    return arrays(arrays), generate
