"""Variances, shares and quantiles under a sample's design."""

from dataclasses import replace

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, floats, offsets_of
from likelier.core.errors import LikelierError
from likelier.estimation.intervals import wilson
from likelier.estimation.student import bounds, student_quantile
from likelier.sampling.domains import Domains
from likelier.summaries.spread import Spread

SHARE_METHODS = {
    "beta": "Korn and Graubard's: the exact one, at the effective sample size",
    "wilson": "Wilson's, at the effective sample size",
    "logit": "Student's, on the log odds",
    "mean": "Student's, which covers too seldom near 0 and 1",
}


def variance_columns(found: Domains, level: float) -> dict[str, Floats]:
    """The mean of the squared deviations. Its interval also spans Student's on the logarithm."""
    n = np.where(found.counts > 1, found.counts, np.nan)
    spread = found.mean(found.centred(found.values[0])[1] ** 2)
    spread = spread.scaled(spread.estimate * n / (n - 1), n / (n - 1))
    with np.errstate(all="ignore"):
        reach = np.exp(student_quantile(spread.df, level) * spread.se / spread.estimate)
        high = np.maximum(bounds(spread, level)[1], spread.estimate * reach)
    high = np.where(spread.exact, spread.estimate, high)
    low = np.where(spread.exact, spread.estimate, spread.estimate / reach + 0 * high)
    return spread.columns(low, high)


def exact_bounds(successes: Floats, trials: Floats, tail: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's. The counts need not be whole."""
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(successes, failures + 1, tail), 0 * trials)
    high = special.betainccinv(successes + 1, failures, tail)
    return low, np.where(failures > 0, high, 1 + 0 * trials)


def effective_trials(found: Domains, spread: Spread) -> Floats:
    """The independent rows that would give a share as small a variance."""
    with np.errstate(all="ignore"):
        trials = spread.estimate * (1 - spread.estimate) / spread.se**2
    return np.where(spread.se == 0, found.effective_units, trials)


def share_columns(found: Domains, marks: Floats, level: float, method: str) -> dict[str, Floats]:
    spread = found.mean(marks)
    share, df, tail = spread.estimate.clip(0, 1), spread.extra["df"], (1 - level) / 2
    trials, t = effective_trials(found, spread), student_quantile(df, level)
    with np.errstate(all="ignore"):
        if method == "mean":
            low, high = (own.clip(0, 1) for own in bounds(spread, level, "t"))
        elif method == "wilson":
            low, high = wilson(share, trials, t)
        elif method == "logit":
            reach = t / np.sqrt(trials * share * (1 - share))
            low, high = (special.expit(special.logit(share) + own) for own in (-reach, reach))
        else:
            trials = trials * (student_quantile(spread.n - 1, level) / t) ** 2
            low, high = exact_bounds(share * trials, trials, tail)
    low, high = (np.where(spread.exact, share, own) for own in (low, high))
    return replace(spread, estimate=share).columns(low, high) | {"count": found.sums(marks)}


def quantile_columns(found: Domains, shares: Floats, level: float) -> dict[str, Floats]:
    """By group and share. Woodruff's interval is that of the share below, read off the distribution."""
    values, order = found.values[0], np.lexsort((found.values[0], found.codes))
    offsets, codes = offsets_of(found.counts), found.codes[order]
    # Where the share below a value is p exactly, it and the next are both the quantile. Sums as
    # precise as R's make the same choice as it does.
    running = np.append(0, found.weights[order].cumsum(dtype=np.longdouble))
    reached = (
        floats(running[1:] - running[offsets[codes]]) / floats(np.diff(running[offsets]))[codes]
    )

    def value_at(share: Floats) -> Floats:
        """The least with so much of the weight at or below it."""
        place = offsets[:-1] + np.bincount(codes[reached < share[codes]], minlength=len(share))
        inside = (share >= 0) & (share <= 1) & (found.counts > 0)
        return np.where(inside, values[order.take(place, mode="clip")], np.nan)

    parts = []
    for share in shares:
        estimate = value_at(np.full(found.groups.size, share))
        spread = found.mean(floats(values <= estimate[found.codes]))
        low, high = (
            np.where(spread.exact, estimate, value_at(own)) for own in bounds(spread, level, "t")
        )
        se = np.where(
            spread.exact, 0, (high - low) / (2 * student_quantile(spread.extra["df"], level))
        )
        parts.append(
            replace(spread, estimate=estimate, se=se).columns(np.minimum(low, estimate), high)
        )
    return side_by_side(parts)


def stringer(found: Domains, level: float) -> tuple[float, float]:
    """The most that is overstated, and the total of the amounts.

    Each row left to chance stands for one interval of the sizes by which it was drawn. The largest share
    in error is paired with the first rise in the binomial bound, and so on; a whole interval with that
    for none. Under ``min_size`` a size ignores its amount's sign, and the smallest all have that one.
    """
    (errors, amounts), sure = found.values, found.design.certain[found.rows]
    if found.groups.keys.width:
        raise LikelierError("Stringer's bound is for the whole sample. Leave out by.")
    if blank := len(found.design.weights) - len(found.rows):
        raise LikelierError(
            f"Stringer's bound needs both values in every row, and they are lacking in {blank:,}. "
            "Write 0 where nothing was found."
        )
    weights, known = found.weights[~sure], np.abs(amounts[~sure])
    interval = float((weights * known).max(initial=0))
    raised = weights * known < 0.999 * interval
    unrelated = not interval or (np.ptp(weights) == 0 and raised.any())
    if (
        unrelated
        or (weights[raised] < 0.999 * weights.max()).any()
        or found.design.stages[0].units is not None
    ):
        raise LikelierError(
            "Stringer's bound needs a sample drawn in proportion to the denominator, with one sampling "
            "interval: no strata or clusters."
        )
    shares = errors[~sure] * weights / interval
    shares, n = np.sort(shares[shares > 0])[::-1], np.array(float(len(shares)))
    limits = exact_bounds(np.arange(len(shares) + 1.0), n, 1 - level)[1]
    bound = limits[0] * shares.max(initial=1) + np.diff(limits) @ shares
    return float(bound * n * interval + errors[sure].clip(0).sum()), float(found.weights @ amounts)


def side_by_side(parts: list[dict[str, Floats]]) -> dict[str, Floats]:
    """Several estimates of each group, as rows that go group by group."""
    return {name: np.stack([own[name] for own in parts], axis=1).ravel() for name in parts[0]}
