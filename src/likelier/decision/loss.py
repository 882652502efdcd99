"""What each action costs when the truth is each class."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from likelier.core.errors import LikelierError
from likelier.core.formula import Formula
from likelier.core.result import Result
from likelier.core.words import figure, listed, quoted
from likelier.tables.labels import Label, LabelIndex, label_text
from likelier.tables.names import distinct_names, fold
from likelier.tables.table import Data, Table, scan
from likelier.tables.types import TEXT

REFER = "refer"

type Cost = float | Formula


class Loss:
    """A table of losses: actions by true classes.

    Parameters
    ----------
    table
        For each action, the loss under each class. A loss is a number, negative for a gain, or a
        formula over the case's columns, such as ``"0.6 * amount"``.
    refer
        What it costs to pass a case to a person: the reject option. It adds the action
        ``"refer"``, which the table may also hold itself, with a cost that depends on the class.

    Examples
    --------
    >>> loss = Loss({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}}, refer=0.5)
    >>> loss.thresholds("bad").answer
    "By the probability of 'bad': approve below 0.1; refer from 0.1 to 0.5; decline above 0.5."
    """

    def __init__(
        self, table: Mapping[Any, Mapping[Any, float | str]], refer: float | str | None = None
    ) -> None:
        rows = _rows(table)
        self._classes: list[Label] = list(next(iter(rows.values())))
        if refer is not None:
            rows.pop(REFER, None)
            rows[REFER] = dict.fromkeys(self._classes, refer)
        elif REFER in rows:
            rows[REFER] = rows.pop(REFER)
        self._actions: list[Label] = list(rows)
        if self._actions == [REFER]:
            raise LikelierError("A loss table needs an action other than refer.")
        #: By action, then by class.
        self.costs: Sequence[Sequence[Cost]] = tuple(
            tuple(
                _cost(cell, action, label)
                for label, cell in zip(
                    self._classes, _aligned(action, row, self._classes), strict=True
                )
            )
            for action, row in rows.items()
        )

    @property
    def actions(self) -> list[Label]:
        """In the table's order, with ``"refer"`` last."""
        return list(self._actions)

    @property
    def classes(self) -> list[Label]:
        return list(self._classes)

    @property
    def refers(self) -> bool:
        return self._actions[-1] == REFER

    @property
    def columns(self) -> list[str]:
        """The columns that the formulas use."""
        formulas = (cost for row in self.costs for cost in row if isinstance(cost, Formula))
        return list(dict.fromkeys(name for formula in formulas for name in formula.columns))

    @classmethod
    def zero_one(cls, classes: Iterable[Any], refer: float | str | None = None) -> Self:
        """Name the class: a mistake costs 1, and a right answer nothing."""
        labels = list(classes)
        return cls(
            {named: {true: float(named != true) for true in labels} for named in labels}, refer
        )

    @classmethod
    def read(cls, path: Data, refer: float | str | None = None, **options: Any) -> Self:
        """Read a table whose first column names the action, with one more column a class.

        The options are those of ``scan``.
        """
        # Classes may be numbers, which elsewhere would pass for data.
        table = path if isinstance(path, Table) else scan(path, **{"header": True} | options)
        cells = table.collect(TEXT)
        if cells.width < 2 or not cells.height:
            raise LikelierError(
                f"{table.name} needs a column of actions, then a column of losses for each class."
            )
        named = next((name for name in cells.columns if fold(name) == "action"), cells.columns[0])
        actions = cells.drop_in_place(named).to_list()
        if None in actions or len(set(actions)) < len(actions):
            raise LikelierError(f"In {table.name}, every row must name an action of its own.")
        losses = table.with_plain_numbers(cells)
        try:
            return cls(dict(zip(actions, losses.iter_rows(named=True), strict=True)), refer)
        except LikelierError as error:
            raise LikelierError(f"{table.name}: {error}") from None

    def positions(self, classes: Sequence[Label]) -> list[int]:
        """Where the table holds each of a model's classes. It must hold them all, and no other."""
        index = LabelIndex(self._classes)
        found = [index.find(label) for label in classes]
        lacking = [
            label for label, position in zip(classes, found, strict=True) if position is None
        ]
        unknown = [label for position, label in enumerate(self._classes) if position not in found]
        faults = [f"lacks the class {listed(lacking)}"] if lacking else []
        faults += [f"names the unknown class {listed(unknown)}"] if unknown else []
        if faults:
            raise LikelierError(
                f"The loss table {' and '.join(faults)}. It needs a row for each action, and a "
                f"column for each of {listed(classes)}."
            )
        return [position for position in found if position is not None]

    def thresholds(self, of: Label | None = None) -> Result:
        """The range of probability in which each action is best, for two classes and fixed losses.

        Parameters
        ----------
        of
            The class whose probability is meant; by default the table's first.

        Returns
        -------
        Result
            ``action``, ``class``, ``low`` and ``high``, from the lowest probability up.
        """
        if len(self._classes) != 2 or self.columns:
            raise LikelierError(
                "Thresholds exist only for two classes and losses without formulas."
            )
        own = 0 if of is None else LabelIndex(self._classes).find(of)
        if own is None:
            raise LikelierError(f"of must be {listed(self._classes, 'or')}, not {quoted(of)}.")
        # Each action's risk is a line in the probability; the best changes only where two cross.
        exact = [[Fraction(str(cost)) for cost in row] for row in self.costs]
        lines = [(row[1 - own], row[own] - row[1 - own]) for row in exact]
        crossings = {(a - b) / (t - s) for (a, s), (b, t) in combinations(lines, 2) if s != t}
        ranges: dict[int, tuple[Fraction, Fraction]] = {}
        for low, high in pairwise(
            sorted({Fraction(0), Fraction(1), *(p for p in crossings if 0 < p < 1)})
        ):
            risks = [level + slope * (low + high) / 2 for level, slope in lines]
            best = (
                len(risks) - 1
                if self.refers and risks[-1] == min(risks)
                else risks.index(min(risks))
            )
            ranges[best] = (ranges.get(best, (low, high))[0], high)
        rows = [
            (self._actions[best], float(low), float(high)) for best, (low, high) in ranges.items()
        ]
        label = self._classes[own]
        table = pl.DataFrame(
            {
                "action": self.action_series().gather(list(ranges)),
                "class": [label] * len(rows),
                "low": [row[1] for row in rows],
                "high": [row[2] for row in rows],
            }
        )
        unused = [action for position, action in enumerate(self._actions) if position not in ranges]
        answer = f"By the probability of {quoted(label)}: {'; '.join(_span(*row) for row in rows)}."
        return Result(answer, table, (f"Never the best: {listed(unused)}.",) if unused else ())

    def action_series(self) -> pl.Series:
        """The actions in their own type, or as text if they have several."""
        if len(set(map(type, self._actions))) == 1:
            return pl.Series("action", self._actions)
        return pl.Series("action", list(map(label_text, self._actions)))

    def overview(self) -> Result:
        """The losses as a table, as a file would hold them."""
        names = distinct_names(["action", *map(label_text, self._classes)])
        cells = [
            [own.text if isinstance(own, Formula) else figure(own, 9) for own in row]
            for row in self.costs
        ]
        table = pl.DataFrame(cells, names[1:], orient="row").insert_column(0, self.action_series())
        return Result("What each action costs, for each true class.", table, ())

    def _repr_html_(self) -> str:
        return self.overview()._repr_html_()

    def __repr__(self) -> str:
        table = {
            action: {
                label: cost.text if isinstance(cost, Formula) else cost
                for label, cost in zip(self._classes, row, strict=True)
            }
            for action, row in zip(self._actions, self.costs, strict=True)
        }
        return f"Loss({table!r})"


def plain_label(label: object) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, bool | int | float | str) else str(label)


def _rows(table: object) -> dict[Label, dict[Label, object]]:
    if not (
        isinstance(table, Mapping)
        and table
        and all(isinstance(row, Mapping) and row for row in table.values())
    ):
        raise LikelierError(
            "A loss table maps each action to its loss under each class, like "
            "{'approve': {'good': 0, 'bad': 5}, 'decline': {'good': 1, 'bad': 0}}."
        )
    return {
        REFER if fold(str(action)) == REFER else plain_label(action): {
            plain_label(label): cell for label, cell in row.items()
        }
        for action, row in table.items()
    }


def _aligned(action: Label, row: dict[Label, object], classes: list[Label]) -> list[object]:
    """A row's cells in the order of the first row's classes."""
    cells = list(row.values())
    if list(row) == classes:
        return cells
    index = LabelIndex(list(row))
    found = [index.find(label) for label in classes]
    if None in found or len(row) != len(classes):
        raise LikelierError(
            f"The action {quoted(action)} has losses for {listed(row)}, but the first action has "
            f"them for {listed(classes)}. Every action needs a loss for every class."
        )
    return [cells[position] for position in found if position is not None]


def _cost(cell: object, action: Label, label: Label) -> Cost:
    if isinstance(cell, str) and cell.strip():
        formula = Formula(cell)
        if formula.columns:
            return formula
        cell = float(formula({}))
    if isinstance(cell, float | Real) and math.isfinite(cell):
        return float(cell)
    raise LikelierError(
        f"The loss of {quoted(action)} when the class is {quoted(label)} is "
        f"{'blank' if cell is None else quoted(cell)}. Give a number or a formula."
    )


def _span(action: Label, low: float, high: float) -> str:
    if low == 0:
        return f"{action} always" if high == 1 else f"{action} below {figure(high)}"
    return (
        f"{action} above {figure(low)}"
        if high == 1
        else f"{action} from {figure(low)} to {figure(high)}"
    )
