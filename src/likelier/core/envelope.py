"""The envelope of every saved file: JSON that names its format and that format's version."""

import math
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from likelier.core import limits
from likelier.core.atomic import PathLike, replacing
from likelier.core.errors import LikelierError


class _Envelope(msgspec.Struct):
    format: str
    version: int
    body: msgspec.Raw


def save(path: PathLike, format: str, version: int, body: msgspec.Struct) -> None:
    encoder = msgspec.json.Encoder(enc_hook=_from_array)
    envelope = _Envelope(format, version, msgspec.Raw(encoder.encode(body)))
    with replacing(path) as stream:
        stream.write(encoder.encode(envelope) + b"\n")


def load[Body](path: PathLike, format: str, version: int, body: type[Body]) -> Body:
    """Read and validate a file. A struct's ``__post_init__`` may raise ValueError to refuse it."""
    try:
        with Path(path).expanduser().open("rb") as stream:
            content = stream.read(limits.SAVED_BYTES + 1)
    except OSError as error:
        raise LikelierError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > limits.SAVED_BYTES:
        raise LikelierError(
            f"{path} is over {limits.SAVED_BYTES:,} bytes, too large for a {format}."
        )
    try:
        envelope = msgspec.json.decode(content, type=_Envelope)
        if envelope.format != format:
            raise ValueError(f"it holds a {envelope.format!r}")
        if envelope.version <= version:
            return msgspec.json.decode(envelope.body, type=body, dec_hook=_to_array)
    except (ValueError, RecursionError) as error:
        raise LikelierError(f"{path} is not a {format}, or is damaged: {error}.") from error
    raise LikelierError(
        f"{path} has format version {envelope.version}, and this release reads up to {version}. "
        "Upgrade likelier to open it."
    )


def require(condition: object, fault: str) -> None:
    """Refuse a part of a saved file whose pieces do not fit together."""
    if not condition:
        raise ValueError(fault)


def _from_array(value: Any) -> Any:
    return {"shape": value.shape, "values": value.ravel().tolist()}


def _to_array(annotation: Any, value: Any) -> Any:
    dtype = get_args(get_args(annotation)[1])[0]
    require(isinstance(value, dict), "an array is malformed")
    shape = msgspec.convert(value.get("shape"), list[int])
    kind = list[float] if dtype is np.float64 else list[int]
    values: Any = msgspec.convert(value.get("values"), kind)
    require(
        min(shape, default=-1) >= 0 and math.prod(shape) == len(values), "an array is cut short"
    )
    try:
        return np.array(values, dtype=dtype).reshape(shape)
    except OverflowError as error:
        raise ValueError("an index is out of range") from error
