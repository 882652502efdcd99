"""The means of a sample's groups, which err together where the groups share clusters."""

from dataclasses import replace

import numpy as np
from scipy import special

from likelier.core import limits
from likelier.core.arrays import Flags, Floats, Ints
from likelier.core.errors import LikelierError
from likelier.estimation.contest import StudentSides
from likelier.estimation.student import student_quantile
from likelier.sampling.domains import Domains
from likelier.sampling.variance import Scores, covariance, uncertainty

_DRAWS = 10_000_000


class Correlated:
    """``sides`` has each group's own distribution. Its scale may exceed what the rows show."""

    def __init__(self, found: Domains, values: Floats, sides: StudentSides) -> None:
        if found.groups.size > limits.COMPARED_DOMAINS:
            raise LikelierError(
                f"At most {limits.COMPARED_DOMAINS:,} groups of a sample can be compared, "
                f"not {found.groups.size:,}."
            )
        self._design, self._sides = found.design, sides
        self._scores = found.scores(found.centred(values)[1] / found.sizes[found.codes])
        self._covariance = covariance(found.design, self._scores)
        np.fill_diagonal(self._covariance, np.maximum(self._covariance.diagonal(), sides.scale**2))

    def difference(self, one: int, other: int, level: float) -> dict[str, float]:
        """A degree of freedom goes to the second mean, as in a regression."""
        rows, domains, values, _ = self._scores
        inside = (domains == one) | (domains == other)
        together = Scores(rows[inside], 0 * domains[inside], values[inside], 1)
        design = replace(self._design, poststrata=None)
        df = np.maximum(uncertainty(design, together).df - 1, 1)
        own, gap = self._covariance, self._sides.mean[one] - self._sides.mean[other]
        se = np.sqrt(max(own[one, one] + own[other, other] - 2 * own[one, other], 1e-300))
        reach = student_quantile(df, level)[0] * se
        return {
            "estimate": gap,
            "low": gap - reach,
            "high": gap + reach,
            "p_above": special.stdtr(df[0], gap / se),
            "se": se,
            "df": df[0],
            "p_value": 2 * special.stdtr(df[0], -abs(gap) / se),
        }

    def best_and_loss(self, known: Flags, sign: int) -> tuple[Floats, Floats]:
        """By seeded draws from Student's distributions that are tied together as normal ones are."""
        which: Ints = np.flatnonzero(known)
        means, own = sign * self._sides.mean[which], self._covariance[np.ix_(which, which)]
        roots, axes = np.linalg.eigh(own)
        random, count = np.random.default_rng(0), min(_DRAWS // len(which), 200_000) // 2
        pair = self.difference(which[0], which[1], 0.95)
        df = np.array([pair["df"]]) if len(which) == 2 else self._sides.df[which]
        errors = random.standard_normal((count, len(which))) @ (axes * np.sqrt(roots.clip(0))).T
        steps = (np.arange(1000) + 0.5)[:, None] / 1000
        errors *= np.resize(np.sqrt(df / special.chdtri(df, steps)), (count, len(df)))
        draws = means + np.concatenate([errors, -errors])
        chances = np.bincount(draws.argmax(axis=1), minlength=len(which)) / len(draws)
        if len(which) == 2:
            above = pair["p_above"] if sign > 0 else 1 - pair["p_above"]
            chances = np.array([above, 1 - above])
        return chances, (draws.max(axis=1).mean() - means).clip(0)
