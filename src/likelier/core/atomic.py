"""Writing a file so that the old one or the new one is always whole."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from likelier.core.errors import LikelierError

type PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    destination = Path(path).expanduser()
    if destination.is_dir():
        raise LikelierError(f"{path} is a folder. Name a file to write.")
    if not destination.parent.is_dir():
        raise LikelierError(f"Cannot write {path}: there is no folder {destination.parent}.")
    if destination.exists() and any(
        file.exists() and destination.samefile(file) for file in inputs
    ):
        raise LikelierError(f"Writing {path} would destroy an input. Choose another name.")


@contextmanager
def writing(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # The reader has had enough, which is no fault to report. Polars gives only the text.
        if isinstance(error, BrokenPipeError) or "Broken pipe" in str(error):
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from None
        raise LikelierError(f"Cannot write {name}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a draft beside ``path`` that takes its place, and its permissions, on success."""
    check_destination(path)
    destination = Path(path).expanduser()
    if destination.exists() and not destination.is_file():  # A pipe or device has no old content.
        with writing(path), destination.open("wb") as stream:
            yield stream
        return
    destination = destination.resolve()
    draft = destination.with_name(f".{destination.name[:100]}.{os.urandom(6).hex()}.part")
    try:
        with writing(path), draft.open("xb") as stream:
            if destination.exists():
                shutil.copymode(destination, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with writing(path):
            draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
