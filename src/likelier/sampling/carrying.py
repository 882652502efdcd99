"""A design as plain columns beside the rows, so that a spreadsheet may sort, extend and save them.

docs/sampling.md describes the columns. ``lk_design`` is the same in every row, and holds the version
and what the rows must add up to.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats, floats
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, figure, quoted
from likelier.sampling.declaring import Layout, row_parents, settled
from likelier.sampling.design import LONELY, Design, Stage
from likelier.tables.names import design_columns
from likelier.tables.table import Table
from likelier.tables.types import TEXT

VERSION = 1
ABSENT = ("error", "reweight", "outside")

_WAY_OUT = f"To take the rows as a plain table, give {option('ignore_design', True)}."


def _suffix(depth: int) -> str:
    return f"_{depth + 1}" * bool(depth)


def _as_implied(design: Design, tolerance: float) -> Flags:
    """By row: whether its weight is 1 over its chance."""
    chances = np.prod([own.by_row(own.fractions) for own in design.stages], axis=0)
    return np.asarray(np.abs(design.weights * chances - 1) < tolerance)


def as_columns(design: Design, facts: Mapping[str, object]) -> list[pl.Series]:
    """``facts`` are words on where the sample came from, such as its seed."""
    stages, rows = list(design.stages), len(design.weights)
    if (last := stages[-1].units) is not None:  # So that a row lost from a cluster is noticed.
        stages.append(Stage.of(None, last, np.ones(rows)))
    columns = {"stratum": design.strata + 1, "weight": design.weights}
    for depth, stage in enumerate(stages):
        if stage.units is not None:
            columns[f"cluster{_suffix(depth)}"] = stage.units + 1
        columns[f"drawn{_suffix(depth)}"] = stage.drawn.astype(np.int64)[row_parents(stage)]
        columns[f"fraction{_suffix(depth)}"] = stage.by_row(stage.fractions)
    if design.poststrata is not None:
        columns["poststratum"] = design.poststrata + 1
    stated = {
        **facts,
        "rows": rows,
        "strata": len(stages[0].drawn),
        "stages": len(stages),
        "poststrata": 0 if design.poststrata is None else design.poststrata.max() + 1,
        "weight": f"{design.weights.sum():.8g}",
        "lonely": design.lonely,
        **({"implied": "yes"} if _as_implied(design, 1e-6).all() else {}),
    }
    text = " ".join([f"version={VERSION}", *(f"{key}={own}" for key, own in stated.items())])
    return [
        *(pl.Series(f"lk_{name}", values) for name, values in columns.items()),
        pl.repeat(text, rows, eager=True).alias("lk_design"),
    ]


def _manifest(table: Table, name: str) -> dict[str, str]:
    parts = table.map(lambda batch: batch.frame[name].cast(pl.String).unique(), {name: TEXT})
    found = pl.concat(parts).drop_nulls().str.to_lowercase().unique()
    if not sum(map(len, parts)):
        raise LikelierError(f"There are no rows in {table.name}.")
    if len(found) > 1:
        raise LikelierError(
            f"{table.name} mixes the rows of {len(found):,} samples, or {quoted(name)} was changed. "
            f"Keep each sample apart. {_WAY_OUT}"
        )
    facts = dict(re.findall(r"([a-z]+)=(\S+)", found[0] if len(found) else ""))
    if re.fullmatch("[0-9]{1,12}", facts.get("version", "")) and int(facts["version"]) > VERSION:
        raise LikelierError(f"{table.name} was saved by a newer likelier. Upgrade to read it.")
    spelt = dict.fromkeys(["version", "rows", "strata", "poststrata"], "[0-9]{1,12}")
    spelt |= {
        "stages": "[1-9]",
        "lonely": "|".join(LONELY),
        "weight": r"[0-9]+\.?[0-9]*(e[-+][0-9]{1,2})?",
    }
    if not all(re.fullmatch(pattern, facts.get(key, "")) for key, pattern in spelt.items()):
        raise LikelierError(f"{quoted(name)} in {table.name} holds no design. {_WAY_OUT}")
    return facts


def carried(
    table: Table, lonely: str | None, absent: str
) -> tuple[Design, dict[str, str], list[str]]:
    """The design in a table's own columns, the facts stated with it, and notes."""
    names = design_columns(table.columns)

    def column(name: str) -> str:
        if name not in names:
            raise LikelierError(
                f"{table.name} is a sample, but its column 'lk_{name}' is gone, and the design with "
                f"it. Restore the column. {_WAY_OUT}"
            )
        return names[name]

    facts = _manifest(table, column("design"))
    suffixes = list(map(_suffix, range(int(facts["stages"]))))
    numbers = ["weight", *(kind + own for kind in ("drawn", "fraction") for own in suffixes)]
    numbers += ["poststratum"] * (facts["poststrata"] != "0") + ["row"] * ("row" in names)
    clusters = [column(f"cluster{own}") for own in suffixes[:-1]]
    layout = Layout(table, [column("stratum")], clusters, list(map(column, numbers)))
    weights, stages = layout.numbers[names["weight"]], layout.stages(len(suffixes))
    layout.refuse(
        (weights < 0) | (weights > 1e100),
        names["weight"],
        "but a weight must be 0 or more, and within reason.",
    )
    drawn = []
    for depth, (stage, suffix) in enumerate(zip(stages, suffixes, strict=True)):
        own = layout.numbers[name := names[f"fraction{suffix}"]]
        layout.refuse((own < 0) | (own > 1), name, "which is no share.")
        stages[depth] = stage._replace(fractions=layout.by_unit(stage, name))
        name, parents = names[f"drawn{suffix}"], row_parents(stage)
        drawn.append(layout.constant(name, parents, "cluster" if depth else "stratum"))
        over = (stage.drawn > drawn[-1])[parents]
        layout.refuse(
            over, name, "but more are there. Remove the rows that were added or repeated."
        )
    if "row" in names and "replace" not in facts:
        fresh = pl.Series(layout.numbers[names["row"]]).is_first_distinct().to_numpy()
        layout.refuse(~fresh, names["row"], "as in an earlier row. Remove the repeat.")
    design, notes = Design(weights, tuple(stages)), list(layout.notes)
    if "implied" in facts:
        cause = "which does not fit its row's chance. It was rounded or changed; restore it."
        layout.refuse(~_as_implied(design, 0.01), names["weight"], cause)
    if len(weights) < int(facts["rows"]):
        design, note = _without_some(design, drawn, table.name, facts, absent)
        notes.append(note)
    elif not np.isclose(weights.sum(), float(facts["weight"]), rtol=2e-4, atol=0):
        raise LikelierError(
            f"The weights in {table.name} add up to {figure(weights.sum(), 6)}, not "
            f"{facts['weight']}: {quoted(names['weight'])} was rounded or changed. Restore it."
        )
    else:  # Rows that were absent when it was saved still count.
        design = _as_drawn(design, drawn)
    if facts["poststrata"] != "0":
        cells = np.unique(layout.numbers[names["poststratum"]], return_inverse=True)[1]
        design = replace(design, poststrata=cells)
    return settled(design, layout, lonely or facts["lonely"]), facts, notes


def _as_drawn(design: Design, drawn: list[Floats]) -> Design:
    stages = (own._replace(drawn=count) for own, count in zip(design.stages, drawn, strict=True))
    return replace(design, stages=tuple(stages))


def _without_some(
    design: Design, drawn: list[Floats], source: str, facts: dict[str, str], absent: str
) -> tuple[Design, str]:
    lost = int(facts["rows"]) - len(design.weights)
    told = f"{lost:,} of the {counted(int(facts['rows']), 'row')} drawn"
    told += f" {'is' if lost == 1 else 'are'} missing from {source}"
    if facts["poststrata"] != "0":
        raise LikelierError(f"{told}, which was post-stratified with them. Restore them.")
    if absent == "error":
        raise LikelierError(
            f"{told}. Restore them; or, if they were lost by chance, let the rest stand for them with "
            f"{option('absent', 'reweight')}; or, to estimate for only the kind of row that is left, "
            f"give {option('absent', 'outside')}."
        )
    if absent == "outside":
        return _as_drawn(design, drawn), f"{told}. Estimates are for the kind of row that is left."
    if len(drawn[0]) < int(facts["strata"]):
        raise LikelierError(
            f"{told}, and no row is left to stand for a whole stratum. Restore them."
        )
    weights, stages = design.weights, []
    for stage, count in zip(design.stages, drawn, strict=True):
        kept = (stage.drawn / count)[stage.parents]
        weights = floats(weights / stage.by_row(kept))
        stages.append(stage._replace(fractions=stage.fractions * kept))
    note = f"{told}. The rest of their stratum or cluster stand for them, as if they were alike."
    return Design(weights, tuple(stages)), note
