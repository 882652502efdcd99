"""The decorator of compiled kernels. Importing this module imports Numba.

Kernels that call each other share a file, since Numba's disk cache notices an edit only in the
file of the kernel itself. They release the GIL and run on ``core.threads``; ``prange`` would kill
the process when two Python threads enter it.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from likelier.core import progress

# Sums may be reordered so that they vectorise. NaN keeps its meaning: it marks a blank.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


class _LightCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first loading the compiler.

    Numba's own cache imports all that it knows how to compile, and SciPy's BLAS, before it looks
    on disk. That is a third of a short command's time and a fifth of its memory, and finished
    code needs only the allocator.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except AttributeError, TypeError, OSError:  # Another Numba, or a cache being replaced.
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # With a full disk, it is compiled again next time.
            super().save_overload(signature, compiled)


def _cached[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    try:
        compiled = numba.njit(cache=True, **_OPTIONS, **options)(function)
        compiled._cache = _LightCache(function)
    except RuntimeError:  # No cache folder is writable.
        compiled = numba.njit(**_OPTIONS, **options)(function)
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk wherever that is possible."""
    return _cached(function)


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array, and so need not count references as it passes arrays on."""
    return _cached(function, _nrt=False)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a bare kernel, which Python cannot call."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def allow_steps(functions: Iterable[Callable[..., Any]]) -> None:
    """Let kernels call these, which stay plain Python for other callers."""
    for function in functions:
        register_jitable(_nrt=False, forceinline=True)(function)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("likelier."):
            progress.watcher.compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
