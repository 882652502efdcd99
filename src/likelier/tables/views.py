"""Coding text without copying it, through Arrow's C data interface. A cast takes five times as long."""

import ctypes

import numpy as np
import polars as pl
from arro3.core import Array, DataType

from likelier.core.arrays import Codes
from likelier.tables.view_kernels import RECENT_BITS, number_views

_USUAL_LABELS = 1024
_NO_BLANKS = np.zeros(0, dtype=np.bool_)


_SIZES = "length", "null_count", "offset", "n_buffers", "n_children"


class _ArrowArray(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int64) for name in _SIZES),
        ("buffers", ctypes.POINTER(ctypes.c_uint64)),
    ]


_content = ctypes.PYFUNCTYPE(ctypes.POINTER(_ArrowArray), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def text_codes(column: pl.Series) -> tuple[Codes, pl.Series]:
    """The different texts as they first appear, and each row's number among them from 1; 0 if null."""
    text = column.cast(pl.String)
    if not (rows := len(text)):
        return np.zeros(0, dtype=np.uint32), text
    array = Array.from_arrow(text if text.n_chunks() == 1 else text.rechunk())
    if not DataType.is_string_view(array.type):
        array = array.cast(DataType.string_view())
    capsule = array.__arrow_c_array__()[1]  # It keeps the memory alive.
    own = _content(capsule, b"arrow_array").contents
    views, buffers = (
        own.buffers[1] + 16 * own.offset,
        np.array(own.buffers[2 : own.n_buffers], np.uint64),
    )
    blank = text.is_null().to_numpy(writable=True) if own.null_count else _NO_BLANKS
    codes, most = np.empty(rows, dtype=np.uint32), min(rows, _USUAL_LABELS)
    while True:
        slots, firsts = np.zeros((2 << most.bit_length(), 3), np.uint64), np.empty(most, np.uint32)
        recent = np.zeros((2**RECENT_BITS, 3), np.uint64)
        if (count := number_views(views, buffers, blank, slots, recent, firsts, codes)) >= 0:
            return codes, text[firsts[:count]]
        most = min(rows, 32 * most)
