"""A joint distribution of numbers, as a multivariate normal."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
lazy from scipy import stats

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_number
from likelier.core.result import Result
from likelier.core.words import counted, listed
from likelier.sampling.opening import plain
from likelier.summaries.groups import GroupedReader, Rows
from likelier.tables.names import Columns, Named, as_names
from likelier.tables.table import Data


class JointNormal(Result):
    """``table`` has each ``column`` with its ``mean`` and ``sd``; ``matrix`` is the covariance.

    Examples
    --------
    >>> pair = JointNormal({"x": 0, "y": 0}, [[1, 0.5], [0.5, 1]])
    >>> pair.given(x=2).expectation("y"), pair.given(x=2).variance("y")
    (1.0, 0.75)
    """

    matrix: Floats

    def __init__(
        self, means: Mapping[str, float], covariance: ArrayLike, notes: Sequence[str] = ()
    ) -> None:
        centre = [
            check_number(f"The mean of {name}", own, -1e300, 1e300) for name, own in means.items()
        ]
        matrix = np.array(covariance, dtype=np.float64)
        sound = (
            matrix.shape == (len(centre),) * 2
            and np.isfinite(matrix).all()
            and (matrix.diagonal() > 0).all()
        )
        if sound and centre:
            sd = np.sqrt(matrix.diagonal())
            scaled = matrix / sd / sd[:, None]
            sound = np.allclose(scaled, scaled.T) and np.linalg.eigvalsh(scaled)[0] > 1e-12
        if not (sound and centre):
            raise LikelierError(
                f"{listed(means) or 'No variables'} have no joint density: the covariance "
                "must be symmetric, with "
                "no variable constant or a sum of the others."
            )
        matrix.setflags(write=False)
        table = pl.DataFrame({"column": list(means), "mean": centre, "sd": sd})
        answer = f"The normal distribution of {', '.join(means)}."
        vars(self).update(answer=answer, table=table, notes=tuple(notes), matrix=matrix)

    @classmethod
    def fit(cls, data: Data, columns: Named = None, *, counts: str | None = None) -> JointNormal:
        """By maximum likelihood, with the divisor n, from the rows that have all the columns."""
        table = plain(data, "A joint distribution")
        names = as_names(columns) or [
            n for n in table.columns if not counts or n != table.find(counts)
        ]
        reader = GroupedReader(table, None, names, counts)

        def moments(batches: Iterator[Rows]) -> tuple[float, Any, Any]:
            total, mean, squares = 0.0, np.zeros(len(names)), np.zeros((len(names),) * 2)
            for rows in batches:
                if len(rows.codes):
                    x, weights = (
                        np.array(rows.values),
                        rows.weights if len(rows.weights) else np.ones(len(rows.codes)),
                    )
                    own, count = (
                        x[:, 0] + np.average(x - x[:, :1], 1, weights),
                        float(weights.sum()),
                    )
                    x, gap, total = x - own[:, None], own - mean, total + count
                    squares += x * weights @ x.T + np.outer(gap, gap) * count * (1 - count / total)
                    mean += gap * count / total
            return total, mean, squares

        total, mean, squares = reader.stream(moments)
        notes = [*reader.groups(np.array([total])).notes, f"Fitted to {counted(total, 'row')}."]
        return cls(dict(zip(reader.columns, mean, strict=True)), squares / total, notes)

    @property
    def columns(self) -> list[str]:
        return self.table["column"].to_list()

    def _places(self, *named: Named) -> list[int]:
        find = Columns("this distribution", self.columns).find
        return list(
            dict.fromkeys(self.columns.index(find(name)) for own in named for name in as_names(own))
        )

    def _part(self, places: list[int], means: Floats, matrix: Floats) -> JointNormal:
        named = {self.columns[place]: means[place] for place in places}
        return JointNormal(named, matrix[np.ix_(places, places)], self.notes)

    def marginal(self, *columns: Named) -> JointNormal:
        return self._part(self._places(*columns), self.table["mean"].to_numpy(), self.matrix)

    def given(self, /, **values: float) -> JointNormal:
        """The distribution of the other variables."""
        known, means = self._places(values), self.table["mean"].to_numpy()
        gaps = (
            np.array([check_number(name, own, -1e300, 1e300) for name, own in values.items()])
            - means[known]
        )
        slopes = np.linalg.solve(self.matrix[np.ix_(known, known)], self.matrix[known])
        rest = [place for place in range(len(means)) if place not in known]
        return self._part(rest, means + gaps @ slopes, self.matrix - self.matrix[:, known] @ slopes)

    def density(self, /, **values: ArrayLike) -> Any:
        """Of the variables named, the others summed out. Values may be arrays."""
        own = self.marginal(values)
        gaps = (
            np.stack(np.broadcast_arrays(*map(np.asarray, values.values())), axis=-1)
            - own.table["mean"].to_numpy()
        )
        misfit = (gaps @ np.linalg.inv(own.matrix) * gaps).sum(axis=-1)
        density = np.exp(-(misfit + np.linalg.slogdet(2 * np.pi * own.matrix)[1]) / 2)
        return density if density.ndim else float(density)

    def probability(self, /, **ranges: tuple[float | None, float | None]) -> float:
        """That each variable lies in its (low, high), where None is no bound."""
        if not all(isinstance(own, tuple | list) and len(own) == 2 for own in ranges.values()):
            raise LikelierError(
                "A single value has probability 0. Give a range, like x=(0, None), or ask for density."
            )
        own, ends = self.marginal(ranges), np.array(list(ranges.values()), dtype=np.float64).T
        sd = own.table["sd"].to_numpy()
        low, high = (
            np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends) - own.table["mean"].to_numpy()
        ) / sd
        normal = stats.multivariate_normal(cov=own.matrix / sd / sd[:, None], seed=0)
        return float(normal.cdf(high, lower_limit=low)) if (low < high).all() else 0.0

    def expectation(self, column: str) -> float:
        return float(self.table[self._places(column)[0], "mean"])

    def covariance(self, x: str, y: str) -> float:
        return float(self.matrix[self._places(x)[0], self._places(y)[0]])

    def variance(self, column: str) -> float:
        return self.covariance(column, column)

    def correlation(self, x: str, y: str, given: Named = None) -> float:
        """With others given, the partial correlation."""
        own = self.given(**dict.fromkeys(as_names(given), 0.0))
        return own.covariance(x, y) / math.sqrt(own.variance(x) * own.variance(y))

    def independent(self, x: str, y: str, given: Named = None) -> bool:
        """Exactly, but for rounding."""
        return abs(self.correlation(x, y, given)) < 1e-9
