"""A model and a loss as one SELECT. Its steps are those of ``decide``: cells, codes, scores,
probabilities, risks, and the action."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import cast

import numpy as np

from likelier.classify.dialects import DIALECTS, Dialect, joined, name, real, string, strings
from likelier.classify.evidence import Evidence
from likelier.classify.features import (
    BLANK,
    FIRST,
    UNSEEN,
    Bins,
    Categories,
    Feature,
    Words,
)
from likelier.classify.terms import Curve, JointTable, Table, Term, log_of
from likelier.core import limits
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_choice
from likelier.core.formula import Formula
from likelier.core.words import listed
from likelier.decision.policy import TIE, Policy
from likelier.tables.labels import label_text
from likelier.tables.names import distinct_names, kept_names
from likelier.tables.readings import BLANKS

_BRANCHES = 16
_SIGNS = {"add": " + ", "subtract": " - ", "multiply": " * ", "divide": " / "}
_FUNCTIONS = {"negative": "-", "positive": "+", "absolute": "abs", "log": "ln"}


def _stepped(key: str, starts: Sequence[str], values: Sequence[str]) -> str:
    """``values[i]`` holds from ``starts[i]`` on, and the first for all below. It is a search tree."""
    if len(values) == 1:
        return values[0]
    stride = math.ceil(len(values) / _BRANCHES)
    *parts, last = (
        _stepped(key, starts[at : at + stride], values[at : at + stride])
        for at in range(0, len(values), stride)
    )
    whens = (
        f"WHEN {key} < {start} THEN {part}"
        for start, part in zip(starts[stride::stride], parts, strict=True)
    )
    return f"CASE {' '.join(whens)} ELSE {last} END"


def _looked_up(key: str, values: Sequence[str]) -> str:
    firsts = [next(run) for _, run in groupby(range(len(values)), values.__getitem__)]
    return _stepped(key, list(map(str, firsts)), [values[at] for at in firsts])


def _cell(dialect: Dialect, feature: Feature) -> str:
    """With its table's alias, without which SQLite takes a missing column's name for a string."""
    kinds = {"date": dialect.moment, "boolean": dialect.truth}
    read = (
        dialect.text
        if isinstance(feature, Categories)
        else kinds.get(feature.type.kind, dialect.number)
    )
    return read(f"t.{name(feature.name)}")


def _bin(dialect: Dialect, feature: Bins, cell: str) -> str:
    edges = [
        str(round(own * dialect.ticks_a_day)) if feature.type.kind == "date" else dialect.edge(own)
        for own in feature.edges.tolist()
    ]
    found = _stepped(cell, ["", *edges], [str(code) for code in range(FIRST, feature.size)])
    return f"CASE WHEN {cell} IS NULL THEN {BLANK} ELSE {found} END"


def _category(dialect: Dialect, feature: Categories, cell: str) -> str:
    """By its own spelling; else as a number, a truth value or a date; else in any letter case."""

    def among(key: str, spellings: dict[str, int]) -> list[str]:
        whens = " ".join(f"WHEN {own} THEN {FIRST + at}" for own, at in spellings.items())
        return [f"CASE {key} {whens} END"] if spellings else []

    def meant(spellings: Iterator[str]) -> dict[str, int]:
        return {own: at for own in spellings if (at := feature.position(f" {own}")) is not None}

    text, levels = dialect.trimmed(cell), feature.levels
    numbers = meant(
        label_text(float(own))
        for own in levels
        if own.lstrip("-").replace(".", "", 1).isdecimal() and len(own) < 30
    )
    truths = {
        "1" if own == "true" else "0": at for own, at in meant(iter(["true", "false"])).items()
    }
    key, words = text, {own: at for at, own in enumerate(levels)}
    if (
        not feature.holds_codes
    ):  # SQLite lowers only ASCII, so each usual spelling of the rest is listed.
        key = dialect.loose(text)
        spelt = (
            way(" ".join(own.split()).rstrip("."))
            for own in levels
            for way in (str, str.lower, str.upper, str.title)
        )
        words = meant(
            form for own in spelt for form in (own.encode().lower().decode(), own.lower())
        )
    tries = [
        *among(cell, {string(own): at for at, own in enumerate(levels)}),
        f"CASE WHEN {cell} IS NULL OR {text} IN {strings(BLANKS)} THEN {BLANK} END",
        *among(
            dialect.decimal(text),
            {dialect.edge(float(own)): at for own, at in (truths | numbers).items()},
        ),
        *among(dialect.moment(cell), _moments(dialect, levels)),
        *among(key, {string(own): at for own, at in words.items()}),
        f"CASE WHEN {text} = 'NA' THEN {BLANK} ELSE {UNSEEN} END",
    ]
    return f"coalesce({', '.join(tries)})"


def _moments(dialect: Dialect, levels: list[str]) -> dict[str, int]:
    """Dates that are categories, by their ticks, since each engine spells them its own way."""
    if not all(re.match(r"\d{4}-\d\d-\d\d", own) for own in levels):
        return {}
    try:
        moments = map(datetime.fromisoformat, levels)
        seconds = [own.replace(tzinfo=own.tzinfo or UTC).timestamp() for own in moments]
    except ValueError:
        return {}
    return {str(round(own * (dialect.ticks_a_day // 86_400))): at for at, own in enumerate(seconds)}


def _flat(term: Table | JointTable) -> tuple[str, Floats]:
    """A row's cell in a table, and the evidence by class and cell."""
    codes = [f"x{at}" for at in term.features]
    if isinstance(
        term, JointTable
    ):  # One more place along each side is for a member that is summed out.
        evidence = term.probabilities
        if math.prod(size + 1 for size in evidence.shape[1:]) * len(evidence) > limits.SQL_CELLS:
            raise LikelierError(
                f"A joint group has over {limits.SQL_CELLS:,} cells, too many for SQL."
            )
        for axis in range(1, evidence.ndim):
            evidence = np.concatenate([evidence.sum(axis, keepdims=True), evidence], axis)
        evidence, places = (
            log_of(evidence),
            [f"CASE WHEN {own} < {FIRST} THEN 0 ELSE {own} - 1 END" for own in codes],
        )
    else:
        evidence = term.evidence
        places = [
            _looked_up(own, list(map(str, groups)))
            for own, groups in zip(codes, term.groups, strict=False)
        ] or codes
    strides = [math.prod(evidence.shape[axis + 2 :]) for axis in range(len(places))]
    cell = " + ".join(
        own if stride == 1 else f"{own} * {stride}"
        for own, stride in zip(places, strides, strict=True)
    )
    return cell, evidence.reshape(len(evidence), -1)


def _evidence(term: Term, key: str) -> tuple[str, list[str]]:
    """What a term needs of a row, which the next step calls ``key``; and its evidence for each class."""
    if isinstance(term, Curve):
        return f"x{term.features[0]}", [
            f"coalesce({height} + ({key} - {centre}) * ({slope} + {curvature} * ({key} - {centre})), 0)"
            for centre, height, slope, curvature in (map(real, own) for own in term.parabolas)
        ]
    cell, table = _flat(cast(Table | JointTable, term))
    return cell, [_looked_up(key, list(map(real, own))) for own in table - table[0]]


def _cost(dialect: Dialect, formula: Formula, columns: list[str]) -> str:
    def applied(function: np.ufunc, parts: list[str]) -> str:
        own = function.__name__
        if own in ("minimum", "maximum"):
            return joined(parts, ", ", dialect.least if own == "minimum" else dialect.greatest)
        return (
            f"({_SIGNS[own].join(parts)})"
            if own in _SIGNS
            else f"{_FUNCTIONS.get(own, own)}({', '.join(parts)})"
        )

    return formula.folded(
        lambda own: f"v{columns.index(own)}" if isinstance(own, str) else real(own), applied
    )


def _literal(label: object) -> str:
    return string(label) if isinstance(label, str) else label_text(label)


def select(
    evidence: Evidence,
    policy: Policy,
    table: str | Sequence[str],
    dialect_name: str,
    keep: list[str],
) -> str:
    check_choice("dialect", dialect_name, DIALECTS)
    dialect, features, classes = (
        DIALECTS[dialect_name],
        evidence.features,
        range(len(evidence.prior)),
    )
    if texts := [own.name for own in features if isinstance(own, Words)]:
        raise LikelierError(
            f"SQL cannot read the words of {listed(texts)}. Fit a model that ignores it."
        )
    path = (
        [table]
        if isinstance(table, str)
        else list(table)
        if isinstance(table, list | tuple)
        else []
    )
    if not (path and all(isinstance(own, str) and own for own in path)):
        raise LikelierError("table must be a table's name, or a list of its schema's and its own.")
    used, stakes = (
        sorted({at for term in evidence.terms for at in term.features}),
        policy.loss.columns,
    )
    carried = {f"k{at}": f"t.{name(own)}" for at, own in enumerate(keep)}
    carried |= {f"v{at}": dialect.number(f"t.{name(own)}") for at, own in enumerate(stakes)}
    steps, source = list[str](), f"{'.'.join(map(name, path))} AS t"

    def step(title: str, columns: dict[str, str]) -> None:
        nonlocal source, carried
        lines = ",\n    ".join(
            f"{own} AS {alias}" for alias, own in (carried | columns or {"one": "1"}).items()
        )
        own = f"lk_{title}" + "_" * (path[-1].lower() == f"lk_{title}")
        steps.append(f"{own} AS (\n  SELECT\n    {lines}\n  FROM {source}{dialect.fence}\n)")
        source, carried = own, {alias: alias for alias in carried}

    step("cells", {f"x{at}": _cell(dialect, features[at]) for at in used})
    step("codes", {f"x{at}": _code(dialect, features[at], f"{source}.x{at}") for at in used})
    terms = [_evidence(term, f"c{at}") for at, term in enumerate(evidence.terms)]
    step("terms", {f"c{at}": cell for at, (cell, _) in enumerate(terms)})
    sums = (
        [real(evidence.prior[k]), *(own[k] for _, own in terms if own[k] != real(0))]
        for k in classes
    )
    step("scores", {f"s{k}": joined(own, "\n      + ") for k, own in enumerate(sums)})
    step(
        "best",
        {"best": joined([f"s{k}" for k in classes], ", ", dialect.greatest)}
        | {f"s{k}": f"s{k}" for k in classes},
    )
    step("odds", {f"e{k}": f"exp({dialect.greatest}(s{k} - best, -700))" for k in classes})
    step(
        "probabilities",
        {f"p{k}": f"e{k} / {joined([f'e{j}' for j in classes], ' + ')}" for k in classes},
    )
    carried |= {f"p{k}": f"p{k}" for k in classes}
    step("risks", {f"r{at}": own for at, own in enumerate(_risks(dialect, policy))})
    risks = [f"r{at}" for at in range(len(policy.actions))]
    own = risks[: len(risks) - policy.loss.refers]
    known = " AND ".join(
        [
            f"abs({joined(risks, ' + ')}) < 1e308",
            *(f"v{at} IS NOT NULL" for at in range(len(stakes))),
        ]
    )
    step(
        "least",
        {alias: alias for alias in risks}
        | {"own": f"CASE WHEN {known} THEN {joined(own, ', ', dialect.least)} END"},
    )
    choices = [
        (f"{alias} = own", alias, action)
        for alias, action in zip(own, policy.actions, strict=False)
    ]
    if policy.loss.refers:
        choices.insert(
            0, (f"own - {risks[-1]} >= {real(-TIE)} * abs(own)", risks[-1], policy.actions[-1])
        )
    whens = " ".join(f"WHEN {test} THEN {_literal(action)}" for test, _, action in choices)
    ours = {
        "action": f"CASE {whens} END",
        "expected_loss": f"CASE WHEN {choices[0][0]} THEN {choices[0][1]} ELSE own END",
    }
    titles = distinct_names([*ours, *(f"p_{label_text(own)}" for own in policy.classes)])
    columns = [*(f"k{at}" for at in range(len(keep))), *ours.values(), *(f"p{k}" for k in classes)]
    lines = ",\n  ".join(
        f"{own} AS {name(title)}"
        for own, title in zip(columns, [*kept_names(keep, titles), *titles], strict=True)
    )
    chain = ",\n".join(steps)
    return f"SELECT * FROM (\nWITH {chain}\nSELECT\n  {lines}\nFROM {source}\n) AS decisions"


def _code(dialect: Dialect, feature: Feature, cell: str) -> str:
    if isinstance(feature, Bins):
        return _bin(dialect, feature, cell)
    return _category(dialect, feature, cell) if isinstance(feature, Categories) else cell


def _risks(dialect: Dialect, policy: Policy) -> Iterator[str]:
    positions, columns = policy.loss.positions(policy.classes), policy.loss.columns
    for row in policy.loss.costs:
        costs = (
            _cost(dialect, own, columns) if isinstance(own, Formula) else real(own)
            for own in map(row.__getitem__, positions)
        )
        yield joined(
            [f"{own} * p{k}" for k, own in enumerate(costs) if own != real(0)] or [real(0)], " + "
        )
