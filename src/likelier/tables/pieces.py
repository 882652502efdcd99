"""A table that is too large to hold, written a batch at a time, by any threads or workers.

Each batch becomes a file in a hidden folder. Once all are there, they are joined in order.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from likelier.core.atomic import writing
from likelier.tables.batch import inexact, stacked
from likelier.tables.readings import lossless_types
from likelier.tables.writing import SEPARATORS, WRITERS, faults, write_text


class Piece(NamedTuple):
    name: str
    #: Only the rows that bear on its types.
    frame: pl.DataFrame
    #: For each column of carried text that has any, the types of number that would spell it the same.
    lossless: dict[str, list[pl.DataType]]


class Pieces(NamedTuple):
    folder: Path
    ending: str
    #: What messages call the destination.
    name: str

    def write(self, frame: pl.DataFrame, carried: Collection[str]) -> Piece:
        """``carried`` columns come from a text file, and become numbers if that loses nothing."""
        name, lossless = os.urandom(8).hex(), {}
        with writing(self.name), faults(self.name), (self.folder / name).open("xb") as stream:
            if self.ending in SEPARATORS:
                write_text(frame, stream, SEPARATORS[self.ending], header=False)
            else:
                frame.write_ipc(stream, compression="lz4")
                lossless = {
                    own: lossless_types(frame[own]) for own in carried if frame[own].count()
                }
        return Piece(name, frame[[at for own in frame for at in inexact(own)[:1]]], lossless)

    def join(self, pieces: Sequence[Piece], stream: IO[bytes]) -> None:
        if self.ending in SEPARATORS:
            write_text(pieces[0].frame.clear(), stream, SEPARATORS[self.ending])
            for piece in pieces:
                with (path := self.folder / piece.name).open("rb") as own:
                    shutil.copyfileobj(own, stream)
                path.unlink()
            return
        types = dict(stacked([piece.frame for piece in pieces]).schema)
        for name in {name for piece in pieces for name in piece.lossless}:
            found = [piece.lossless[name] for piece in pieces if name in piece.lossless]
            types[name] = next((t for t in found[0] if all(t in own for own in found)), types[name])
        typed = [pl.nth(at).cast(own) for at, own in enumerate(types.values())]
        alike = groupby(pieces, lambda piece: piece.frame.schema)
        scans = (
            pl.scan_ipc([self.folder / own.name for own in run], glob=False) for _, run in alike
        )
        WRITERS[self.ending](pl.concat([own.select(typed) for own in scans]), stream)


@contextmanager
def pieces_in(folder: Path | None, ending: str, name: str) -> Iterator[Pieces]:
    with (
        writing(name),
        faults(name),
        tempfile.TemporaryDirectory(
            ".part", ".likelier-", folder, ignore_cleanup_errors=True
        ) as own,
    ):
        yield Pieces(Path(own).absolute(), ending, name)
