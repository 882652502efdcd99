"""A loss table set against a model's classes: expected risk, and the action with the least."""

import os
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.core.errors import LikelierError, share_of
from likelier.core.formula import Formula
from likelier.core.words import quoted
from likelier.decision.loss import Loss
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.labels import Label, label_text
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, Wanted

# Risks this close are equal: 10 * (1 - 0.9) must not fall below a referral cost of 1.
TIE = 1e-12


class Stakes(NamedTuple):
    """The losses of some rows. Like probabilities and risks, its arrays have the rows last."""

    #: Actions by classes; 0 where a formula applies.
    fixed: Floats
    #: By action and class, the rows' values of each formula.
    varying: dict[tuple[int, int], Floats]

    @classmethod
    def joined(cls, parts: Sequence[Stakes]) -> Stakes:
        cells = parts[0].varying
        return cls(
            parts[0].fixed, {c: np.concatenate([own.varying[c] for own in parts]) for c in cells}
        )

    def take(self, rows: Ints) -> Stakes:
        return Stakes(self.fixed, {cell: own[rows] for cell, own in self.varying.items()})

    def risks(self, probabilities: Floats) -> Floats:
        """The expected loss of each action."""
        few = self.fixed.size < 100  # Then BLAS would only wake its threads.
        risks: Floats = (
            np.einsum("ak,kn->an", self.fixed, probabilities) if few else self.fixed @ probabilities
        )
        for (action, label), losses in self.varying.items():
            risks[action] += losses * probabilities[label]
        return risks

    def given_classes(self, classes: Ints) -> Floats:
        """The loss of each action, if each row is of its class."""
        table = self.fixed.take(classes, axis=1)
        for (action, label), losses in self.varying.items():
            np.copyto(table[action], losses, where=classes == label)
        return table

    def given_actions(self, actions: Ints) -> Floats:
        """The loss under each class, if each row gets its action."""
        turned = {(label, action): losses for (action, label), losses in self.varying.items()}
        return Stakes(self.fixed.T, turned).given_classes(actions)


class Policy:
    def __init__(self, loss: Loss, classes: Sequence[Label]) -> None:
        loss = Loss.read(loss) if isinstance(loss, str | os.PathLike) else loss
        if not isinstance(loss, Loss):
            raise LikelierError(
                f"loss must be a Loss, not {type(loss).__name__}. Use Loss(table) or Loss.read(path)."
            )
        self.loss, self.classes = loss, classes
        self.actions = loss.action_series()
        self._fixed = np.zeros((len(loss.costs), len(classes)))
        self._formulas: dict[tuple[int, int], Formula] = {}
        positions = loss.positions(classes)
        for action, row in enumerate(loss.costs):
            for label, position in enumerate(positions):
                if isinstance(cost := row[position], Formula):
                    self._formulas[action, label] = cost
                else:
                    self._fixed[action, label] = cost

    def columns(self, table: Table) -> dict[str, str]:
        """The table's own name for each column that a formula uses."""
        names = (name for formula in self._formulas.values() for name in formula.columns)
        return {name: table.find(name, "which the loss uses") for name in names}

    def wanted(self, table: Table) -> dict[str, Wanted]:
        return dict.fromkeys(self.columns(table).values(), NUMBER)

    def stakes(self, table: Table | None = None, batch: Batch | None = None) -> Stakes:
        if not self._formulas:
            return Stakes(self._fixed, {})
        if table is None or batch is None:
            raise LikelierError(
                f"The loss uses the column {quoted(self.loss.columns[0])}. Pass data."
            )
        values = {}
        for name, own in self.columns(table).items():
            [values[name]] = numbers(batch, [own])
            if (blank := np.isnan(values[name])).any():
                cell = batch.frame[row := int(blank.argmax()), own]
                fault = "blank" if cell is None or cell != cell else quoted(cell)
                raise LikelierError(
                    f"{batch.place(row)}: {quoted(own)} is {fault}, and the loss needs a number "
                    "there. Fill it in, or leave the row out."
                )
        varying = {}
        for cell, formula in self._formulas.items():
            varying[cell] = np.asarray(formula(values))
            if not (finite := np.isfinite(varying[cell])).all():
                raise LikelierError(
                    f"{batch.place(int(finite.argmin()))}: the loss {quoted(formula.text)} is "
                    "infinite or undefined."
                )
        return Stakes(self._fixed, varying)

    def best_own(self, risks: Floats) -> Ints:
        """The best action other than referral; of equals, the first."""
        return first_least(risks[:-1] if self.loss.refers else risks)

    def savings(self, risks: Floats) -> Floats:
        """What referring each row would save: negative where it would cost more."""
        own = risks[:-1].min(axis=0)
        savings: Floats = own - risks[-1]
        savings[np.abs(savings) <= TIE * np.abs(own)] = 0
        return savings

    def choose(self, risks: Floats, referred: Flags | None = None) -> Ints:
        """Actions of least risk. Referral wins a tie, unless ``referred`` has already settled it."""
        actions = self.best_own(risks)
        if self.loss.refers:
            actions[self.savings(risks) >= 0 if referred is None else referred] = len(risks) - 1
        return actions

    def quota(self, max_refer: float | str | None) -> float | None:
        """A checked number of cases, or a share below 1; None if there is no limit."""
        if max_refer is None:
            return None
        if not self.loss.refers:
            raise LikelierError("max_refer needs what one referral costs: give refer (--refer).")
        if isinstance(max_refer, str):
            if "%" in max_refer and share_of(max_refer) >= 1:
                return None
            max_refer = share_of(max_refer)
        count = isinstance(max_refer, Real) and max_refer >= 0 and max_refer % 1 == 0
        share = isinstance(max_refer, Real) and 0 < max_refer < 1
        if isinstance(max_refer, bool) or not (count or share):
            raise LikelierError(
                f"max_refer must be a number of cases, or a share below 1, not {quoted(max_refer)}."
            )
        return max_refer

    def decisions(self, probabilities: Floats, risks: Floats, actions: Ints) -> list[pl.Series]:
        """The columns ``action``, ``expected_loss`` and ``p_<class>``."""
        return [
            self.actions.gather(actions),
            pl.Series("expected_loss", picked(risks, actions)),
            *(
                pl.Series(f"p_{label_text(label)}", column)
                for label, column in zip(self.classes, probabilities, strict=True)
            ),
        ]


def first_least(table: Floats) -> Ints:
    """``argmin`` down the rows of a wide table, at a fraction of NumPy's time for that."""
    if table.shape[1] < 50:
        return table.argmin(axis=0)
    least = table.min(axis=0)
    best = np.zeros(table.shape[1], dtype=np.int64)
    searching = table[0] != least
    for row in table[1:]:
        best += searching
        searching &= row != least
    return best


def picked(table: Floats, choices: Ints) -> Floats:
    """From each column, the entry in its chosen row."""
    return floats(table.ravel().take(choices * table.shape[1] + np.arange(table.shape[1])))
