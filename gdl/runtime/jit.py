"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from gdl.runtime import progress

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(nogil=True, error_model="numpy", **options)(function))


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk, and run without the GIL.

    Numba's cache misses edits to a callee in another file, so keep a kernel and its callees together.
    """
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references each time it touches an array."""
    return _compiled(function, _nrt=False)


def lean_step(function: Function) -> Function:
    """A step of a lean kernel. LLVM inlines it, which compiles much faster than `inline` does."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def inline(function: Function) -> Function:
    """A small step of a kernel, copied into each caller."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            progress.announce("Compiling kernels for this machine. Later runs reuse them.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
