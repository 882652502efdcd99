"""The decorator of compiled kernels. Importing this module imports Numba.

Kernels that call each other share a file, since Numba's disk cache notices an edit only in the
file of the kernel itself. They release the GIL and run on ``core.threads``; ``prange`` would kill
the process when two Python threads enter it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from likelier.core import progress

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise. NaN keeps its meaning: it marks a blank.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: _Function) -> _Function:
    """Compile on first call, and keep the machine code on disk wherever that is possible."""
    options = _OPTIONS | {"no_cfunc_wrapper": True}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(_Function, numba.njit(**options)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("likelier."):
            progress.watcher.compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
