"""Options that fit or find a model, and that set what is at stake."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.options import assignments, group, number_or_percentage, split_names
from likelier.cli.reading import ReadingOptions, header_rows
from likelier.core.errors import LikelierError
lazy from likelier.classify.model import Model
lazy from likelier.decision.loss import Loss
lazy from likelier.tables.table import Table

_OWN = {
    "scorecard": ("monotone", "positive", "no_pairs"),
    "naive-bayes": ("alpha", "numeric", "joint"),
}


@dataclass
class Fitting:
    target: str | None
    ignore: tuple[str, ...]
    categorical: tuple[str, ...]
    text: tuple[str, ...]
    weights: str | None
    priors: dict[str, str]
    method: str | None
    monotone: dict[str, str]
    positive: str | None
    no_pairs: bool
    alpha: float | None
    numeric: tuple[str, ...]
    joint: tuple[str, ...]
    seed: int

    def given(self, *names: str) -> list[str]:
        """The flags among these that the user has set."""
        own = [
            name for name in names if getattr(self, name) or (name == "alpha" and self.alpha == 0)
        ]
        return ["--" + name.replace("_", "-") for name in own]

    def fit(self, table: Table) -> Model:
        if self.target is None:
            raise click.UsageError(
                "Name the column that holds each past case's class, with --target."
            )
        method = self.method or "scorecard"
        for other, names in _OWN.items():
            if other != method and (flags := self.given(*names)):
                raise click.UsageError(f"{flags[0]} needs --method {other}.")
        options: dict[str, Any] = {
            "ignore": split_names(self.ignore, table.columns),
            "categorical": split_names(self.categorical, table.columns),
            "text": split_names(self.text, table.columns),
            "weights": self.weights,
            "priors": self.priors or None,
            "seed": self.seed,
        }
        model: Model
        if method == "scorecard":
            options |= {
                "monotone": self.monotone,
                "positive": self.positive,
                "pairs": not self.no_pairs,
            }
            model = lk.Scorecard.fit(table, self.target, **options)
        else:
            options["alpha"] = 1 if self.alpha is None else self.alpha
            options["joint"] = self.joint == ("all",) or [
                split_names((g,), table.columns) for g in self.joint
            ]
            model = lk.NaiveBayes.fit(table, self.target, numeric=self._numeric(), **options)
        terminal.note(model.notes)
        return model

    def _numeric(self) -> str | dict[str, str]:
        if all("=" in text for text in self.numeric):
            return {name: kind for name, _, kind in (text.rpartition("=") for text in self.numeric)}
        if len(self.numeric) > 1:
            raise click.UsageError("Give --numeric one kind for all columns, or COL=KIND for each.")
        return self.numeric[0]


fitting_options = group(
    "fitting",
    Fitting,
    click.option("--target", metavar="COL", help="The column that holds each past case's class."),
    click.option("--ignore", metavar="COLS", multiple=True, help="Columns not to learn from."),
    click.option(
        "--categorical", metavar="COLS", multiple=True, help="Columns whose numbers are labels."
    ),
    click.option("--text", metavar="COLS", multiple=True, help="Columns of free text."),
    click.option("--weights", metavar="COL", help="A column of row frequencies."),
    click.option(
        "--priors",
        metavar="CLASS=SHARE",
        multiple=True,
        callback=assignments,
        help="A class's share of new cases; give one for each.",
    ),
    click.option(
        "--method", type=click.Choice(list(_OWN)), help="The model.  [default: scorecard]"
    ),
    click.option(
        "--monotone",
        metavar="COL=WAY",
        multiple=True,
        callback=assignments,
        help="Scorecard: increasing or decreasing.",
    ),
    click.option(
        "--positive",
        metavar="CLASS",
        help="The class that --monotone speaks of.  [default: the rarer]",
    ),
    click.option("--no-pairs", is_flag=True, help="Scorecard: no tables for pairs of columns."),
    click.option("--alpha", type=float, help="Naive Bayes: ghost counts.  [default: 1]"),
    click.option(
        "--numeric",
        metavar="[COL=]KIND",
        multiple=True,
        help="Naive Bayes: gaussian, binned, bernoulli or multinomial.",
    ),
    click.option(
        "--joint", metavar="COLS", multiple=True, help="Naive Bayes: a group of columns, or 'all'."
    ),
    click.option("--seed", type=int, default=0, help="For folds, and samples of large tables."),
)


@dataclass
class Origin:
    """Where the model comes from: a saved file, or past cases."""

    model: str | None
    history: str | None
    history_header: int | list[int] | None
    history_skip_footer: int | None
    history_sheet: str | None

    def past(self, reading: ReadingOptions) -> Table | None:
        if (self.model is None) == (self.history is None):
            raise click.UsageError(
                "Give either a saved --model, or past cases with --history and --target."
            )
        if self.history is None:
            return None
        # Where the table lies differs from file to file.
        own = replace(
            reading,
            header=self.history_header,
            skip_footer=self.history_skip_footer,
            sheet=self.history_sheet,
        )
        with _about_history():
            return own.open(self.history)

    def obtain(self, past: Table | None, fitting: Fitting) -> Model:
        if past is not None:
            with _about_history():
                return fitting.fit(past)
        settled = (
            "ignore",
            "categorical",
            "text",
            "method",
            *(name for own in _OWN.values() for name in own),
        )
        if flags := fitting.given(*settled):
            raise click.UsageError(
                f"{flags[0]} is for fitting, and a saved --model is already fitted."
            )
        model = lk.load(str(self.model))
        if fitting.target and fitting.target.casefold() != model.target.casefold():
            raise LikelierError(
                f"{self.model} was trained for {model.target!r}, not {fitting.target!r}."
            )
        return model.with_priors(fitting.priors) if fitting.priors else model


@contextmanager
def _about_history() -> Iterator[None]:
    """Have an error name the flags that are the history's own."""
    try:
        yield
    except LikelierError as error:
        raise LikelierError(
            re.sub(r"\(--(header|skip-footer|sheet) ", r"(--history-\1 ", str(error))
        ) from None


origin_options = group(
    "origin",
    Origin,
    click.option("--model", metavar="FILE", help="A model that train has saved."),
    click.option("--history", metavar="FILE", help="Past cases to learn from now."),
    click.option(
        "--history-header", metavar="ROW", callback=header_rows, help="--header, for the history."
    ),
    click.option(
        "--history-skip-footer", type=int, metavar="N", help="--skip-footer, for the history."
    ),
    click.option("--history-sheet", metavar="NAME", help="--sheet, for the history."),
)


@dataclass
class Costs:
    loss: str | None
    refer: str | None
    max_refer: float | str | None

    def table(self) -> Loss | None:
        """The loss file, which is read before any fitting so that a fault in it shows at once."""
        return None if self.loss is None else lk.Loss.read(self.loss, self.refer)

    def for_model(self, table: Loss | None, model: Model) -> Loss:
        if table is None:
            terminal.note(
                ["With no --loss, every mistake costs 1, and the action names the class."]
            )
        return table or lk.Loss.zero_one(model.classes, self.refer)


costs_options = group(
    "costs",
    Costs,
    click.option("--loss", metavar="FILE", help="A row for each action, a column for each class."),
    click.option("--refer", metavar="COST", help="What it costs to pass a case to a person."),
    click.option(
        "--max-refer",
        metavar="N",
        type=number_or_percentage,
        help="Refer at most so many cases, or a share like 5%.",
    ),
)
