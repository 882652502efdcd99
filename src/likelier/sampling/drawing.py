"""Drawing a sample from a table of any size, in one pass or two."""

import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Floats, Ints, floats
from likelier.core.errors import check_whole
from likelier.core.threads import AnyExecutor, using
from likelier.sampling.carrying import as_columns
from likelier.sampling.census import Census, Counting, coder_of, lots, wanted_by
from likelier.sampling.opening import plain
from likelier.sampling.plan import Plan
from likelier.sampling.reservoir import Reservoir
from likelier.sampling.selection import Picker, Scheme
from likelier.sampling.survey import Survey
from likelier.summaries.groups import UNWEIGHTED
from likelier.summaries.sample import generator, random_keys, safe_limits
from likelier.tables.batch import Batch, joined
from likelier.tables.names import Named
from likelier.tables.part import changed
from likelier.tables.table import Data, Table
lazy from likelier.sampling import periods


class _Taken(NamedTuple):
    rows: pl.DataFrame
    positions: Ints
    cells: Ints
    sizes: Floats
    scheme: Scheme


def sample(
    data: Data,
    n: int | None = None,
    *,
    fraction: float | None = None,
    method: str = "simple",
    replace: bool = False,
    strata: Named = None,
    allocation: Any = None,
    column: str | None = None,
    clusters: Named = None,
    per_cluster: int | None = None,
    size: str | None = None,
    min_size: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Survey:
    """Draw a sample that knows its design. Memory follows the sample, not the table.

    Parameters
    ----------
    n, fraction
        How many rows in all strata together, or clusters where there are any; or what share.
    method : {"simple", "systematic"}
        At random, or at even steps from a random start. A step that falls in with a period in the
        data is refused.
    strata
        Columns whose every combination gets a sample of its own, of at least two.
    allocation
        ``"proportional"`` (the default), ``"equal"``, or ``"neyman"`` by the spread of ``column``.
        Or each stratum's size: a mapping, a table, or what ``sample_size`` gives.
    clusters, per_cluster
        Columns that together name a cluster, and how many rows to draw from each; by default all.
    size, min_size
        A column in proportion to which rows are drawn, or clusters by their totals. With
        ``min_size``, signs are ignored and anything smaller or blank counts as that.
    seed
        The same seed draws the same rows. By default one is chosen, which is then ``.seed``.

    Examples
    --------
    >>> invoices = {"branch": ["north"] * 90 + ["south"] * 10, "amount": range(100)}
    >>> drawn = sample(invoices, 10, strata="branch", seed=1)
    >>> drawn.data["lk_weight"].unique(maintain_order=True).to_list()
    [11.25, 5.0]
    """
    table = plain(data, "A second draw", if_simple=False)
    plan = Plan.of(
        table, n=n, fraction=fraction, method=method, replace=replace, strata=strata,
        allocation=allocation, column=column, clusters=clusters, per_cluster=per_cluster, size=size,
        min_size=min_size,
    )  # fmt: skip
    check_whole("seed", seed := secrets.randbelow(10**9) if seed is None else seed, 0)
    with using(threads, executor):
        simple = method == "simple" and not (plan.replace or plan.clusters or plan.size)
        taken = (_in_one_pass if simple else _in_two_passes)(table, plan, int(seed))
        facts = {"method": method, "seed": seed} | ({"replace": "yes"} if replace else {})
        design = as_columns(taken.scheme.design(taken.cells, taken.sizes), facts)
        rows = taken.rows.hstack([pl.Series("lk_row", taken.positions + 1), *design])
        return Survey(rows).noted([*table.notes, *taken.scheme.census.notes], table)


def take_census(
    table: Table, plan: Plan, reservoir: Any = lambda: None
) -> tuple[Census, Counting, Any]:
    """Count the table, and show each lot to what ``reservoir`` makes, if anything."""

    def count(batches: Iterator[Batch]) -> tuple[Counting, Any]:
        counting, held = Counting(plan), reservoir()
        for lot in lots(plan, counting.coder, batches):
            counting.add(lot)
            if held is not None:
                held.add(lot, counting)
        if held is not None:
            held.tighten(counting)
        return counting, held

    def merge(parts: Iterator[tuple[Counting, Any]]) -> tuple[Counting, Any]:
        counting, held = next(parts)
        for later, rows in parts:
            codes = counting.absorb(later)
            if held is not None:
                held.absorb(rows, codes, counting)
        return counting, held

    counting, held = table.fold(count, merge, wanted_by(plan), whole=True)
    return counting.finished(table), counting, held


def _in_one_pass(table: Table, plan: Plan, seed: int) -> _Taken:
    rows = table.rows
    census, counting, reservoir = take_census(table, plan, lambda: Reservoir(plan, seed, rows))
    scheme = Scheme(plan, census)
    wanted = scheme.quota.wanted
    if (found := reservoir.smallest(census, wanted)) is None:
        limits = safe_limits(floats(wanted), floats(census.rows))[census.cells]
        final = counting.coder, limits
        census, _, reservoir = take_census(table, plan, lambda: Reservoir(plan, seed, rows, final))
        if len(census.rows) != len(wanted) or (found := reservoir.smallest(census, wanted)) is None:
            raise changed(table.name)
    batch, positions, cells = found
    return _Taken(table.typed(batch, wanted_by(plan)), positions, cells, UNWEIGHTED, scheme)


def _in_two_passes(table: Table, plan: Plan, seed: int) -> _Taken:
    """Whether a row is picked depends on all before it, so the second pass is never split."""
    census, counting, _ = take_census(table, plan)
    scheme, random = Scheme(plan, census), generator(seed, stream=1)
    quota, points = scheme.rows_quota(random), scheme.points(random)
    drawn = len(points.groups) if points else 0
    if points and plan.method == "systematic":
        probes = periods.probes(quota, len(table.columns), random)
        points = periods.with_probes(points, probes)

    def pick(batches: Iterator[Batch]) -> tuple[Batch, list[Any]]:
        coder, picker, found, rows = coder_of(plan), Picker(quota, points), [], 0
        for batch, codes, sizes in lots(plan, coder, batches):
            if coder.size > len(census.cells):
                raise changed(table.name)
            cells, sizes, rows = census.cells[codes], scheme.row_sizes(sizes), rows + len(codes)
            taken, hits = picker(cells, sizes, random_keys(seed, batch.start, len(cells)))
            own = sizes[taken] if len(sizes) else sizes
            found.append((batch.take(taken), batch.start + taken, cells[taken], hits, own))
        if rows != census.rows.sum() or not coder.keys.equals(counting.coder.keys):
            raise changed(table.name)
        parts, *marks = zip(*found, strict=True)
        return joined(parts), list(map(np.concatenate, marks))

    batch, (positions, cells, hits, sizes) = table.stream(pick, wanted_by(plan), whole=True)
    rows, kept = table.typed(batch, wanted_by(plan)), hits < drawn
    if not kept.all():
        probed = np.flatnonzero(~kept)[np.argsort(hits[~kept])]
        periods.check_periods(rows[probed], probes, f"in {plan.size}" if plan.size else "rows")
    sizes = sizes[kept] if len(sizes) else sizes
    return _Taken(rows.filter(kept), positions[kept], cells[kept], sizes, scheme)
