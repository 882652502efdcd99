"""Tests that work on the rows: where there are numbers, in the pair or among what is given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, islice, product

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import special

from likelier.core.arrays import Floats, Ints, floats
from likelier.dependence.tables import Test, noncentralities, product_covariance, shuffled_p_value
from likelier.dependence.variables import Variable, strata_of
from likelier.estimation.beliefs.belief import bisected
from likelier.estimation.intervals import normal_quantile

#: How much a trend, a bend and a wave in a number's ranks count.
_DEGREE_WEIGHTS = np.array([1, 0.5, 0.25])
_CELL_ROWS = 12
#: With so many rows for each value, a given number is held fixed exactly.
_REPEATS = 2.5
_MOST_CELLS = 4096
_SHUFFLED_ROWS = 10_000_000


@dataclass(frozen=True)
class Adjustment:
    """Takes out of scores the mean of each stratum, and what a basis explains within the strata."""

    strata: Ints
    #: By function and row, like scores.
    basis: Floats

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.strata).astype(np.float64)

    def _centred(self, scores: Floats) -> Floats:
        out = scores - scores[:, :1]
        for own in out:
            own -= (np.bincount(self.strata, own) / self.sizes)[self.strata]
        return out

    @cached_property
    def _directions(self) -> Floats:
        return orthonormal(self._centred(self.basis), self.basis)[0]

    @property
    def df(self) -> int:
        """What is left of the rows."""
        return len(self.strata) - len(self.sizes) - len(self._directions)

    def __call__(self, scores: Floats) -> Floats:
        centred = self._centred(scores)
        return centred - (centred @ self._directions.T) @ self._directions


def orthonormal(scores: Floats, original: Floats) -> tuple[Floats, list[int]]:
    """Gram and Schmidt's, in order; and which were kept, having more than rounding left in them."""
    gram, floors = scores @ scores.T, 1e-11 * original.var(axis=1) * original.shape[1]
    mixes, kept = np.zeros((0, len(scores))), []
    for position, unit in enumerate(np.eye(len(scores))):
        mix = unit - (mixes @ gram[position]) @ mixes
        if (square := mix @ gram @ mix) > floors[position] > 0:
            mixes = np.vstack([mixes, mix / math.sqrt(square)])
            kept.append(position)
    return mixes @ scores, kept


def ranks(values: Floats) -> Floats:
    """From 0 to 1, with ties at their middle."""
    _, back, counts = np.unique(values, return_inverse=True, return_counts=True)
    return floats((counts.cumsum() - counts / 2)[back] / len(values))


def spline(values: Floats) -> Floats:
    """A basis of broken lines that bend at quantiles, more of them as the rows allow."""
    pieces = int(np.clip(len(values) ** (1 / 3) / 1.5, 1, 14))
    knots = np.unique(np.quantile(values, (1 - np.cos(np.linspace(0, np.pi, pieces + 1))) / 2))
    return np.clip(values, knots[:-1, None], knots[1:, None])


def indicators(variable: Variable, most: int) -> Floats:
    assert variable.levels is not None
    levels = variable.levels.pooled(None, most)
    return floats((levels.codes == np.arange(2, levels.size + 1)[:, None]).astype(np.float64))


def linear_test(variables: Sequence[Variable], level: float) -> list[Test]:
    """The textbook's partial correlation, or its analysis of variance for labels against numbers."""
    x, y, *given = variables
    sides = [v.numbers[None] if v.values is not None or v.is_two_valued else None for v in (x, y)]
    if (x.levels and y.levels and any(own is None for own in sides)) or all(
        own is None for own in sides
    ):
        return []
    rows, labelled = (
        len(x.present),
        [own.levels for own in given if own.values is None and own.levels],
    )
    basis = np.array([own.values for own in given if own.values is not None]).reshape(-1, rows)
    adjust = Adjustment(strata_of(labelled, rows), basis)
    scores = [
        indicators(v, 100) if own is None else own for v, own in zip((x, y), sides, strict=True)
    ]
    left, right = (orthonormal(adjust(own), own)[0] for own in scores)
    products, df = left @ right.T, adjust.df - len(left) * len(right)
    if not products.size or df < 1:
        return []
    share = min(float((products**2).sum()), 1.0)
    ratio = share / (1 - share) * df / products.size if share < 1 - 1e-14 else math.inf
    p_value = float(special.fdtrc(products.size, df, ratio))
    if any(own is None for own in sides):
        count, seen = products.size, min(ratio, 1e300)
        ends = noncentralities(
            lambda own: special.ncfdtr(count, df, own, seen), seen * count, level
        )
        effect, (low, high) = share**0.5, (math.sqrt(own / (own + adjust.df + 1)) for own in ends)
        return [
            Test(
                "anova",
                ratio,
                count,
                p_value,
                "correlation ratio",
                effect,
                min(low, effect),
                max(high, effect),
            )
        ]
    r = math.copysign(share**0.5, products[0, 0])
    low, high = correlation_bounds(r, df, level)
    return [
        Test(
            "partial_correlation",
            math.copysign(ratio**0.5, r),
            df,
            p_value,
            "correlation",
            r,
            low,
            high,
        )
    ]


def correlation_bounds(r: float, df: float, level: float) -> tuple[float, float]:
    if df <= 1:
        return -1, 1
    reach = math.tanh(normal_quantile(level) / math.sqrt(df - 1)) * (1 - 1e-16)
    return (r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)


def _split(strata: Ints, guides: Sequence[Floats]) -> Ints:
    """Halve the strata at the medians of each guide in turn, while they are large enough."""
    orders = [np.argsort(guide, kind="stable") for guide in guides]
    for turn in range(24 * bool(guides)):
        sizes = np.bincount(strata)
        if len(sizes) >= _MOST_CELLS or sizes.max() < 2 * _CELL_ROWS:
            break
        guide, order = guides[turn % len(guides)], orders[turn % len(guides)]
        order = order[np.argsort(strata[order].astype(np.uint16), kind="stable")]
        medians = guide[order[sizes.cumsum() - sizes + sizes // 2]]
        strata = 2 * strata + ((guide >= medians[strata]) & (sizes >= 2 * _CELL_ROWS)[strata])
        strata = (np.bincount(strata) > 0).cumsum()[strata] - 1
    return strata


def _products(given: Sequence[Variable], guides: Sequence[Floats]) -> list[Floats]:
    """What one given number does may depend on another, or on a label. As many as the rows afford."""
    if not guides:
        return []
    rows = len(guides[0])
    lines = [(own - own.mean()) / (own.std() or 1) for own in guides]
    flags = [flag for own in given if own.levels for flag in indicators(own, 8)]
    pairs = chain(
        combinations(lines, 2),
        product(lines, flags),
        ((piece, flag) for own in lines for piece in spline(own) for flag in flags),
    )
    return [one * other for one, other in islice(pairs, min(rows // 8, 100, 30_000_000 // rows))]


class SmoothTest:
    """Whether any scores of x go with any of y, among rows that are alike in all that is given.

    Labels are scored by indicators, and numbers by three polynomials of their ranks. Given numbers
    are taken out twice over: by splines and products, and by cutting the rows into small cells.
    As in Mantel and Haenszel's test, the variance is that under shuffling within the cells.
    """

    def __init__(self, variables: Sequence[Variable]) -> None:
        x, y, *given = variables
        rows, most = len(x.present), 20 if x.levels and y.levels else 100
        strata = strata_of([own.levels for own in given if own.levels], rows)
        guides = [own.numbers for own in given if not own.levels]
        basis = np.vstack([np.empty((0, rows)), *map(spline, guides), *_products(given, guides)])
        for guide in guides:  # A number that repeats may be a code, whose order means nothing.
            codes = np.unique(guide, return_inverse=True)[1]
            finer = np.unique(strata * rows + codes, return_inverse=True)[1]
            strata = finer if _REPEATS * (finer.max() + 1) <= rows else strata
        plain, fits = Adjustment(strata, basis), []
        scores: list[Floats] = []
        for own in x, y:
            raw = indicators(own, most) if own.levels else own.numbers[None]
            rest = plain(raw) if guides else raw
            fits.append(_leading(raw - rest))
            scores.append(
                raw
                if own.levels
                else floats(legvander(2 * ranks(_rounded(rest[0], raw)) - 1, 3).T[1:])
            )
        if guides and len(given) > 1:  # What several do together, their fitted sums may show.
            basis, guides = np.vstack([basis, *map(spline, fits)]), [*fits, *guides]
        self._adjust = Adjustment(_split(strata, guides), basis)
        self._scores = []
        for variable, each in zip((x, y), scores, strict=True):
            unit, kept = orthonormal(self._adjust(each), each)
            self._scores.append(
                unit if variable.levels else unit * np.sqrt(_DEGREE_WEIGHTS[kept, None])
            )
        rarest = math.prod(
            np.bincount(v.levels.codes)[1:].min() / rows if v.levels else 0.25 for v in (x, y)
        )
        self.is_sparse = rarest * self._adjust.df < 5

    def _statistic(self, right: Floats) -> Floats:
        return floats(((self._scores[0] @ right.swapaxes(-1, -2)) ** 2).sum(axis=(-1, -2)))

    def tests(self, seed: int) -> list[Test]:
        """Nothing if one of the two is settled by what is given; with few rows, also a permutation."""
        adjust, (left, right) = self._adjust, self._scores
        if not (len(left) and len(right)) or adjust.df < 1:
            return []
        squares = (
            np.array([[np.bincount(adjust.strata, a * b) for a in own] for b in own]).T
            for own in (left, right)
        )
        covariance = product_covariance(next(squares), next(squares), adjust.sizes)
        # The basis has used up some rows, which the cells' sizes do not show.
        spent = (adjust.sizes - 1).sum() / adjust.df
        weights, statistic = (
            floats(np.linalg.eigvalsh(covariance)),
            float(self._statistic(right)) / spent,
        )
        if weights[-1] < 1e-12 / len(adjust.strata):
            return []
        scale = float(weights @ weights / weights.sum())
        tests = [
            Test(
                "smooth",
                statistic / scale,
                float(weights.sum()) / scale,
                _weighted_tail(statistic, weights),
            )
        ]
        count = min(_SHUFFLED_ROWS // (len(adjust.strata) * len(right)), 1999)
        if self.is_sparse and count >= 99:
            random, order = np.random.default_rng(seed), np.argsort(adjust.strata, kind="stable")
            picks = np.argsort(adjust.strata + random.random((count, len(order))))[
                :, np.argsort(order)
            ]
            found = np.append(statistic, self._statistic(right[:, picks].swapaxes(0, 1)))
            tests.append(
                Test("permutation", statistic / scale, None, shuffled_p_value(found[None]))
            )
        return tests


def _rounded(rest: Floats, raw: Floats) -> Floats:
    """Ranks would blow up the rounding that is left of a number which the given ones settle."""
    return rest if rest.std() > 1e-7 * raw.std() else 0 * rest


def _leading(scores: Floats) -> Floats:
    """The first principal component."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    return floats(
        np.linalg.eigh(centred @ centred.T)[1][:, -1] @ centred
        if len(scores)
        else centred.sum(axis=0)
    )


def _weighted_tail(statistic: float, weights: Floats) -> float:
    """Of a weighted sum of squared normals, by the saddlepoint approximation."""
    weights, seen = np.maximum(weights / weights[-1], 0), statistic / weights[-1]
    if weights.sum() < 1 + 1e-9:
        return float(special.chdtrc(1, seen))
    seen = max(seen, 1e-9) if abs(seen / weights.sum() - 1) > 1e-3 else 1.001 * weights.sum()
    rest = math.exp(
        bisected(lambda u: (weights / (1 - weights + weights * math.exp(u))).sum() > seen, -40, 40)
    )
    tilt, parts = (1 - rest) / 2, 1 - weights + weights * rest
    root = math.copysign(math.sqrt(max(2 * tilt * seen + np.log(parts).sum(), 1e-300)), tilt)
    wald = tilt * math.sqrt(2 * ((weights / parts) ** 2).sum())
    return float(special.ndtr(-root - math.log(wald / root) / root))
