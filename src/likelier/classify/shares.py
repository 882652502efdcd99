"""The class shares among rows whose classes are unknown.

If only the shares have changed, the mean of any figure is the mix of its means in the classes. So the
shares are fitted to the means of all columns' figures, by least squares. Unlike adding up a model's
probabilities, that needs neither calibration nor independent columns.
"""

from collections.abc import Sequence

import numpy as np

from likelier.classify.gauges import Gauge
from likelier.core.arrays import Floats, floats


class Mixture:
    def __init__(self, gauges: Sequence[Gauge], totals: Floats) -> None:
        self._totals, self._before, size = totals, totals / totals.sum(), len(totals)
        #: For each gauge, classes by figures: the weights that make a row's score for each class.
        self.loadings: list[Floats] = []
        #: The mean of each score in each class.
        self._expected = np.zeros((size, size))
        self._noise, self._apart = np.zeros(size), np.zeros((size, size))
        for gauge in gauges:
            gaps = gauge.means - self._before @ gauge.means
            spread = self._before @ (gauge.variances + gaps**2)
            weights = np.divide(1, spread, np.zeros_like(spread), where=spread > 1e-200)
            self.loadings.append(gaps * weights)
            self._expected += (gaps * weights) @ gauge.means.T
            self._apart += (gaps * weights) @ gaps.T
            self._noise += gauge.variances @ weights / np.maximum(totals - 1, 0.5)
        # The weights were made from the same rows as the means, whose chance errors so agree with them.
        self._expected -= (np.eye(size) - self._before) * self._noise

    def centre(self) -> Floats:
        """The scores' mean if nothing has changed."""
        return floats(self._expected @ self._before)

    def at_least(self, covariance: Floats) -> Floats:
        """No less, in any direction, than were the figures independent: a few rows may miss a tail."""
        lacking, ways = np.linalg.eigh(self._apart - covariance)
        return floats(covariance + (ways * np.maximum(lacking, 0)) @ ways.T)

    def shares(self, mean: Floats, covariance: Floats, rows: float) -> tuple[Floats, Floats] | None:
        """The shares and their standard errors, from the mean and covariance of the new rows' scores;
        None if the columns do not tell the classes apart."""
        size = len(mean)
        # The shares move only in ways that keep their sum.
        ways = np.linalg.svd(np.eye(size) - 1 / size)[0][:, : size - 1]
        centred = ways.T @ self._expected @ ways
        if size < 2 or np.linalg.eigvalsh(centred + centred.T)[0] / 2 < max(
            self._noise.min(), 1e-9
        ):
            return None
        solver = ways @ np.linalg.solve(centred, ways.T)
        found = self._before + solver @ (mean - self.centre())
        learnt = np.clip(found, 0, 1) ** 2 @ (1 / self._totals)
        variances = np.einsum("ij,jk,ik->i", solver, covariance, solver) * (1 / rows + learnt)
        return found, np.sqrt(np.maximum(variances, 0))
