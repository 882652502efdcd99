"""Options that several commands share, in groups. A command receives each group as one object."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from likelier.core.errors import share_of
lazy from likelier.cli.cluster import connected
lazy from likelier.core.threads import using

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


def group(name: str, holder: type[Any], *options: Decorator) -> Decorator:
    """Add options to a command, and pass their values as the dataclass ``holder`` under ``name``."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> None:
            own = {field.name: values.pop(field.name) for field in fields(holder)}
            command(**values, **{name: holder(**own)})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def assignments(
    _: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """Parse repeated COLUMN=VALUE options."""
    pairs = [text.rpartition("=") for text in given]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def number_or_percentage(text: str) -> float | str:
    """A percentage stays text, where it is not the same as its number."""
    number = share_of(text)
    return text if "%" in text else number


def split_names(given: tuple[str, ...], columns: list[str]) -> list[str]:
    """Names from repeated options, each a name or a list with commas."""
    lists = ([text] if text in columns else text.split(",") for text in given)
    return [name.strip() for names in lists for name in names if name.strip()]


def threads_option(command: Command) -> Command:
    @click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Use at most so many.")
    @wraps(command)
    def limited(threads: int | None, **values: Any) -> None:
        if threads:  # Polars reads this when it is imported.
            os.environ["POLARS_MAX_THREADS"] = str(threads)
        with using(threads):
            command(**values)

    return limited


def workers_options(command: Command) -> Command:
    @threads_option
    @click.option(
        "--cluster", metavar="ADDRESS", help="Work on a Dask cluster; 'local' starts one here."
    )
    @wraps(command)
    def shared(cluster: str | None, **values: Any) -> None:
        with (
            nullcontext() if cluster is None else connected(cluster) as client,
            using(None, client),
        ):
            command(**values)

    return shared


level_option = click.option(
    "--level", type=share_of, default="0.95", show_default=True, help="Of the intervals."
)
