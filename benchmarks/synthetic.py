"""Synthetic tables of any size, written a million rows at a time."""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import applications

_CHUNK = 1_000_000


def loans(rows, seed):
    """Loan applications in 14 columns: labels, whole numbers, decimals and blanks."""
    random = np.random.default_rng([seed, 1])
    return (
        applications(rows, seed=seed)
        .drop("application")
        .with_columns(
            branch=pl.Series([f"B{own:03}" for own in range(400)])[random.integers(0, 400, rows)],
            balance=random.lognormal(7, 1.2, rows).round(2),
            tenure=(random.weibull(1.4, rows) * 40 + 0.5).round(2),
            products=random.poisson(2, rows),
        )
    )


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def loan_files(millions):
    """Their path without its ending. They are kept between runs if SYNTHETIC names a folder."""
    stem = Path(os.environ.get("SYNTHETIC") or _scratch().name) / f"l{millions}"
    if not stem.with_suffix(".parquet").exists():
        write_loans(stem, millions * 10**6)
    return stem


def write_loans(stem, rows):
    """As CSV and as Parquet, each one file."""
    pieces = [stem.with_suffix(f".{at}.arrow") for at in range(0, rows, _CHUNK)]
    for seed, piece in enumerate(pieces):
        loans(min(_CHUNK, rows - seed * _CHUNK), seed).write_ipc(piece, compression="lz4")
    pl.scan_ipc(pieces).sink_csv(stem.with_suffix(".csv"))
    pl.scan_ipc(pieces).sink_parquet(stem.with_suffix(".parquet"))
    for piece in pieces:
        piece.unlink()
