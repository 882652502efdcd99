"""Each column of new rows, held against what training saw of it.

A gauge turns a column into a few figures a row, such as 1 for the row's own cell and 0 for the others.
It knows each figure's mean in each class, which is what an estimate of the class shares needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy import special

from likelier.classify.features import (
    BLANK,
    FIRST,
    UNSEEN,
    Bins,
    CodedFeature,
    Encoded,
    Feature,
    described,
)
from likelier.classify.past import Counted, Measured, Worded
from likelier.core.arrays import Floats
from likelier.core.words import figure, percent
from likelier.summaries.document_kernels import sum_tokens
from likelier.summaries.documents import Documents, places_in
from likelier.text.compiled import index_of

#: A category is a cell of its own from such a share and such a count. Below that, those that were
#: commonest in training would be so by luck, and would seem to fade.
_OWN_SHARE, _OWN_COUNT = 0.02, 20
#: Between normal curves the index has no bound, and says no more past this.
_MOST_INDEX = 20
#: With fewer new rows, a heavy tail may not have shown itself.
_SETTLED_ROWS = 1000


class Finding(NamedTuple):
    psi: float
    p_value: float
    change: str


def _bonferroni(p_values: list[float]) -> float:
    return min(min(p_values, default=1) * len(p_values), 1) if p_values else 1.0


def _index(before: Floats, now: Floats) -> float:
    """The population stability index. Half a row goes to every cell, so that an empty one is finite."""
    old, new = ((own + 0.5) / (own + 0.5).sum() for own in (before, now))
    return float((new - old) @ np.log(new / old))


def compared(before: Floats, now: Floats, labels: list[str]) -> Finding:
    """Whether new counts are what the old ones predict, allowing for chance in both.

    Cells that expect at least 5 new rows get Pearson's test together, and each other one an exact test.
    """
    used = np.flatnonzero(before + now)
    before, now, both = before[used], now[used], (before + now)[used]
    share = now.sum() / both.sum()
    large, tests = both * min(share, 1 - share) >= 5, []
    if large.sum() > 1 and 0 < (own := now[large].sum() / both[large].sum()) < 1:
        statistic = ((now - own * both)[large] ** 2 / both[large]).sum() / (own * (1 - own))
        tests.append(float(special.chdtrc(large.sum() - 1, statistic)))
    if not large.all() and len(used) > 1:
        old, new = before[~large], now[~large]
        above = np.where(new > 0, special.betainc(np.maximum(new, 1e-9), old + 1, share), 1)
        below = np.where(old > 0, special.betainc(np.maximum(old, 1e-9), new + 1, 1 - share), 1)
        tests.append(_bonferroni((2 * np.minimum(above, below)).tolist()))
    old, new = before / before.sum(), now / now.sum()
    most = int(np.argmax((new - old) / np.sqrt(both)))
    change = f"{labels[used[most]]}: from {percent(old[most], 2)} to {percent(new[most], 2)}"
    return Finding(_index(before, now), _bonferroni(tests), change)


def _both_tails(gap: Floats | float, variance: Floats | float, df: float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return cast(
            Floats,
            2
            * special.stdtr(max(df, 1), -np.abs(np.nan_to_num(np.divide(gap, np.sqrt(variance))))),
        )


class Gauge(ABC):
    #: Classes by figures: their means, and their variances, in training.
    means: Floats
    variances: Floats

    def __init__(self, feature: int, totals: Floats) -> None:
        self.feature, self._totals = feature, totals

    @abstractmethod
    def read(self, encoded: Encoded, weights: Floats, loadings: Floats, scores: Floats) -> Floats:
        """Sums that add over batches. Each row's figures times ``loadings`` are added to ``scores``."""

    @abstractmethod
    def finding(self, sums: Floats, rows: float) -> Finding: ...


class Cells(Gauge):
    """Bins are joined into tenths, and rare categories into one cell."""

    def __init__(self, past: Counted, feature: CodedFeature, totals: Floats) -> None:
        super().__init__(past.feature, totals)
        self._partners, sizes = past.partners, past.counts.sum(axis=0)[FIRST:]
        if isinstance(feature, Bins):
            tenths = (10 * (sizes.cumsum() - sizes / 2) / (sizes.sum() or 1)).astype(np.int64)
            _, firsts, cells = np.unique(
                tenths if len(sizes) > 12 else np.arange(len(sizes)),
                return_index=True,
                return_inverse=True,
            )
            spans = zip(
                firsts.tolist(), np.append(firsts[1:] - 1, len(sizes) - 1).tolist(), strict=True
            )
            labels, lone = (
                [feature.describe(*span) for span in spans],
                np.zeros(len(sizes), np.bool_),
            )
        else:
            own = (sizes >= max(_OWN_SHARE * sizes.sum(), _OWN_COUNT)) | (len(sizes) <= 12)
            cells, lone = np.where(own, own.cumsum() - 1, own.sum()), ~own & (sizes == 1)
            labels = [*(feature.levels[at] for at in np.flatnonzero(own)), "rarer categories"]
        self._cells = np.r_[BLANK, UNSEEN, FIRST + cells]
        self._labels = [*(described(feature, code, code) for code in (BLANK, UNSEEN)), *labels]
        # A category seen once would have been unseen without its row: Good and Turing's estimate.
        before = np.r_[BLANK, UNSEEN, np.where(lone, UNSEEN, FIRST + cells)]
        self._counts = np.array(
            [np.bincount(before, row, len(self._labels)) for row in past.counts]
        )
        self.means = self._counts / totals[:, None]
        self.variances = self.means * (1 - self.means)

    def read(self, encoded: Encoded, weights: Floats, loadings: Floats, scores: Floats) -> Floats:
        cells = self._cells[encoded.codes[self.feature]]
        for partner in self._partners:
            cells[encoded.codes[partner] == BLANK] = BLANK
        scores += loadings.take(cells, axis=1)
        return np.bincount(cells, weights, len(self._labels)).astype(np.float64)

    def finding(self, sums: Floats, rows: float) -> Finding:
        return compared(self._counts.sum(axis=0), sums, self._labels)


class Tokens(Gauge):
    """How often a text has each of the commonest tokens."""

    def __init__(self, past: Worded, totals: Floats) -> None:
        super().__init__(past.feature, totals)
        self._keys, self._before = past.keys, past.counts.sum(axis=0)
        self.means = self.variances = past.counts / totals[:, None]

    def read(self, encoded: Encoded, weights: Floats, loadings: Floats, scores: Floats) -> Floats:
        documents, size = cast(Documents, encoded.columns[self.feature]), len(self._keys)
        places, sums = (
            places_in(self._keys, index_of(self._keys), documents.keys),
            np.zeros(scores.T.shape),
        )
        sum_tokens(places, documents.ends, loadings.T.copy(), sums, np.zeros(len(weights)))
        scores += sums.T
        owners = np.repeat(np.arange(len(weights)), np.diff(documents.ends, prepend=0))
        pairs, times = np.unique((owners * size + places)[places >= 0], return_counts=True)
        rows, tokens = np.divmod(pairs, size)
        return np.array(
            [np.bincount(tokens, weights[rows] * own, size) for own in (times, times**2)],
            np.float64,
        )

    def finding(self, sums: Floats, rows: float) -> Finding:
        total = self._totals.sum()
        old, new = self._before / total, sums[0] / rows
        # On the scale of roots a count's variance is steady. Repeats within a text add to it.
        clumping = np.maximum(sums[1] + 2, sums[0] + 1) / (sums[0] + 1)
        gaps = np.sqrt((sums[0] + 0.375) / rows) - np.sqrt(old + 0.375 / rows)
        tests = _both_tails(gaps, clumping * (1 / rows + 1 / total) / 4, 1e9)
        most = int(tests.argmin())
        rates = " to ".join(figure(100 * own[most], 2) for own in (old, new))
        change = f"a common word: from {rates} in 100 texts"
        return Finding(_index(self._before, sums[0]), _bonferroni(tests.tolist()), change)


class Spread(Gauge):
    """The mean of a measure, and where they are known, its variance and its share of blanks."""

    def __init__(self, past: Measured, totals: Floats) -> None:
        super().__init__(past.feature, totals)
        self._count, self._is_count = float(past.weight.sum()), past.squares is None
        self._centre = float(past.weight @ past.mean) / (self._count or 1)
        squares = (
            past.weight * past.mean * (1 + past.mean) if past.squares is None else past.squares
        )
        self._variance = float(squares.sum() + past.weight @ (past.mean - self._centre) ** 2) / (
            self._count or 1
        )
        self.means = (past.weight * (past.mean - self._centre) / totals)[:, None]
        self.variances = (squares / totals)[:, None]

    def read(self, encoded: Encoded, weights: Floats, loadings: Floats, scores: Floats) -> Floats:
        values = cast(Floats, encoded.columns[self.feature])
        gaps = (np.nan_to_num(values) if self._is_count else values) - self._centre
        weights, gaps = weights * ~np.isnan(gaps), np.clip(np.nan_to_num(gaps), -1e60, 1e60)
        scores += loadings * gaps
        return np.vander(gaps, 5, increasing=True).T @ weights

    def finding(self, sums: Floats, rows: float) -> Finding:
        n, total = float(sums[0]), float(self._totals.sum())
        blanks = np.maximum([[total - self._count, self._count], [rows - n, n]], 0).round(6)
        found = [] if self._is_count else [compared(blanks[0], blanks[1], ["blank", "not blank"])]
        if n and self._count and sums[2] + self._variance:
            found += self._moves(n, *(sums / n)[[1, 2, 4]])
        worst = min(found, key=lambda own: own.p_value, default=Finding(0, 1, ""))
        return Finding(
            sum(own.psi for own in found), _bonferroni([own.p_value for own in found]), worst.change
        )

    def _moves(self, n: float, shift: float, second: float, fourth: float) -> Iterator[Finding]:
        """Training's tails are unknown, and new rows that lack a rare large value seem to vary little.
        So the mean is judged by the larger variance, and a narrowing only where the tails are light."""
        new, scale = max(second - shift**2, 0), 1 / n + 1 / self._count
        old, mean = self._variance, self._centre + shift
        if self._is_count:  # Its spread is taken to shrink with its mean.
            old = max(new * (self._centre / mean) ** 2 if mean else 100 * old, self._centre)
            scale *= 1 + _SETTLED_ROWS / n * (shift < 0)
        tail = _both_tails(shift, max(old, new) * scale, min(n, self._count) - 1)
        moved = f"mean: from {figure(self._centre)} to {figure(mean)}"
        yield Finding(shift**2 / max(old, shift**2 / _MOST_INDEX, 1e-300), float(tail), moved)
        kurtosis = fourth / second**2 if new > 1e-9 * second else np.inf
        if self._is_count or n < 30 or not (new > old or (n >= _SETTLED_ROWS and kurtosis < 6)):
            return
        tail = _both_tails(new - old, max(kurtosis - 1, 4) * max(new, old) ** 2 * scale, n - 1)
        ratio = max(min(new, old) / max(new, old), 1 / _MOST_INDEX)
        moved = f"sd: from {figure(old**0.5)} to {figure(new**0.5)}"
        yield Finding((ratio + 1 / ratio) / 2 - 1, float(tail), moved)


def gauge_of(past: Counted | Worded | Measured, feature: Feature, totals: Floats) -> Gauge | None:
    if isinstance(past, Counted):
        return Cells(past, cast(CodedFeature, feature), totals)
    if isinstance(past, Worded):
        return Tokens(past, totals) if len(past.keys) else None
    return Spread(past, totals)
