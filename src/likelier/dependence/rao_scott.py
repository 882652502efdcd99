"""Rao and Scott's (1984) test of independence in a sample with a design."""

from dataclasses import replace

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, floats
from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.dependence.tables import Test
from likelier.dependence.variables import Cases, Variable, read_cases
from likelier.sampling.survey import Survey
from likelier.sampling.variance import Scores, covariance
from likelier.tables.table import scan

_BINS, _MOST_LEVELS = 5, 30


def rao_scott(survey: Survey, x: str, y: str) -> tuple[Test, float, Cases]:
    """The test, the degrees of freedom of its denominator, and the table as weighted cases."""
    if survey.find(x) == survey.find(y):
        raise LikelierError(f"{quoted(x)} is named twice.")
    found = survey.domains(None, [], (survey.find(x), survey.find(y)))
    cases = read_cases(scan(found.groups.keys), [x, y], None)
    weights, notes, variables = np.nan_to_num(found.sizes), list(found.groups.notes), []
    for own in cases.variables:
        levels = own.binned(_BINS, weights).pooled(weights, _MOST_LEVELS)
        if own.levels is None or own.levels.size > _MOST_LEVELS:
            notes.append(f"Took {own.name} in {levels.size} groups.")
        variables.append(Variable(own.name, own.kind, levels, None))
    left, top = (own.binned(_BINS) for own in variables)
    cells = ((left.codes.astype(np.int64) - 1) * top.size + top.codes - 1)[found.codes]
    size, total = left.size * top.size, found.weights.sum()
    shares = np.bincount(cells, found.weights, size) / total
    cases = replace(cases, variables=variables, weights=weights, notes=notes)
    df = found.design.df
    if min(left.size, top.size) < 2 or df < 1:
        return Test("rao_scott", 0, 0, None), 0, cases
    centring = np.eye(size) - shares[:, None]
    totals = covariance(found.design, Scores(found.rows, cells, found.weights / total, size))
    table = shares.reshape(left.size, top.size)
    effects = _design_effects(table, centring @ totals @ centring.T)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    contingency = (np.square(table - expected) / expected).sum()
    measure = "Cramér's V", float(np.sqrt(contingency / (min(table.shape) - 1)))
    if not np.trace(effects) > 1e-12 / len(cells):
        return Test("rao_scott", None, 0, None, *measure), 0, cases
    statistic, own_df = (
        contingency / np.trace(effects),
        np.trace(effects) ** 2 / (effects * effects.T).sum(),
    )
    p_value = float(special.fdtrc(own_df, own_df * df, statistic))
    return Test("rao_scott", statistic, own_df, p_value, *measure), own_df * df, cases


def _design_effects(table: Floats, variance: Floats) -> Floats:
    """The variance of the table's interactions, over what one random row would give them."""
    rows, columns = (np.eye(size)[:, 1:] - 1 / size for size in table.shape)
    contrasts, shares = np.kron(rows, columns), table.ravel()
    scaled = contrasts * np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)[:, None]
    simple = np.linalg.pinv(contrasts.T @ scaled, hermitian=True)
    return floats(simple @ scaled.T @ variance @ scaled)
