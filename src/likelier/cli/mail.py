"""``likelier mail``"""

import sys
from functools import wraps
from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.options import Command
from likelier.cli.output import Output, output_options
lazy from likelier.mail.spam_filter import SpamFilter


def _store_option(command: Command) -> Command:
    @click.option(
        "--db", metavar="FILE", help="The store.  [default: likelier/mail.db in your data folder]"
    )
    @wraps(command)
    def opened(db: str | None, **values: Any) -> None:
        losses = {name: values.pop(name, None) for name in ("lost_ham", "missed_spam", "unsure")}
        given = {name: own for name, own in losses.items() if own is not None}
        command(spam_filter=lk.SpamFilter(db, **given), **values)

    return opened


def _loss_options(command: Command) -> Command:
    for name, what in (
        ("unsure", "Of looking at an unsure message.  [default: 0.2]"),
        ("missed-spam", "Of spam that gets through.  [default: 1]"),
        ("lost-ham", "Of wanted mail taken for spam.  [default: 9]"),
    ):
        command = click.option(f"--{name}", type=float, metavar="COST", help=what)(command)
    return command


def _or_input(paths: tuple[str, ...]) -> tuple[str, ...]:
    if not paths and sys.stdin.isatty():
        raise click.UsageError(
            "Name a message, an mbox, a Maildir or a folder; or - for standard input."
        )
    return paths or ("-",)


@click.group()
def mail() -> None:
    """Learn what spam looks like, and sort mail into spam, ham and unsure.

    PATH is a message, an mbox (gzipped or not), a Maildir, a folder of such files, or - for standard
    input. Delivery agents call likelier-filter.
    """


_spam = click.option("--spam", metavar="PATH", multiple=True, help="Unwanted mail.")
_ham = click.option("--ham", metavar="PATH", multiple=True, help="Wanted mail.")


@mail.command()
@_spam
@_ham
@_store_option
def train(spam_filter: SpamFilter, spam: tuple[str, ...], ham: tuple[str, ...]) -> None:
    """Learn messages. One that is known counts once, under its latest label.

    \b
    likelier mail train --spam Junk.mbox --ham ~/Maildir
    """
    if not (spam or ham) or [*spam, *ham].count("-") > 1:
        raise click.UsageError("Give --spam PATH, --ham PATH or both, with - at most once.")
    change, state = spam_filter.train(spam=spam, ham=ham), spam_filter.calibrate()
    terminal.note(spam_filter.notes(state))
    print(f"{change} The store has {state.spam:,} spam and {state.ham:,} ham.")


@mail.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@_spam
@_ham
@_store_option
def untrain(
    spam_filter: SpamFilter, paths: tuple[str, ...], spam: tuple[str, ...], ham: tuple[str, ...]
) -> None:
    """Forget messages, whichever label they have, as if they had never been learnt."""
    change, state = spam_filter.untrain(_or_input(paths + spam + ham)), spam_filter.calibrate()
    print(f"{change} The store has {state.spam:,} spam and {state.ham:,} ham.")


@mail.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@_loss_options
@_store_option
@output_options
def classify(spam_filter: SpamFilter, paths: tuple[str, ...], output: Output) -> None:
    """Give each message its verdict and probability of spam, in mailbox order."""
    output.check(spam_filter.path, *paths)
    output.report(spam_filter.classify(_or_input(paths)))


@mail.command()
@click.argument("paths", metavar="[PATH]", nargs=-1)
@click.option(
    "--number", type=click.IntRange(min=1), metavar="N", help="Which message of a mailbox, from 1."
)
@_loss_options
@_store_option
@output_options
def explain(
    spam_filter: SpamFilter, paths: tuple[str, ...], number: int | None, output: Output
) -> None:
    """Show the words behind one message's verdict. Evidence above 0 speaks for spam."""
    output.check(spam_filter.path, *paths)
    output.report(spam_filter.explain(_or_input(paths), number))


@mail.command()
@_loss_options
@_store_option
@output_options
def stats(spam_filter: SpamFilter, output: Output) -> None:
    """Say what the store has learnt."""
    output.check(spam_filter.path)
    output.report(spam_filter.stats())
