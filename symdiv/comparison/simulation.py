"""Draw samples from a population, fit both models to each, and find their divergence."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symdiv.comparison.batches import batch_size, in_batches
from symdiv.comparison.divergence import total_kl
from symdiv.comparison.grids import Grid
from symdiv.comparison.population import Population
from symdiv.models.fitted import Array
from symdiv.models.parallel import replicate
from symdiv.models.regression import RegressionFit

#: The largest sample that is drawn row by row.
MAX_SIMULATED_ROWS = 10_000_000


class Study(NamedTuple):
    """The truth and its rival. Each is a fit to the grid's cells, or laws that stay as they are."""

    population: Population
    grid: Grid
    models: tuple[Any, Any]

    def simulate(self, n: int, count: int, seed: Any, workers: int | None) -> Array:
        """Return the divergence in `count` samples of size `n`, with NaN where a fit fails."""
        cells = len(self.grid.rows)
        if self.population.laws.discrete and cells <= max(4 * n, 1000):
            return in_batches(partial(self._tables, n), count, batch_size(cells), seed, workers)
        if n > MAX_SIMULATED_ROWS:
            raise ValueError(
                f"n is too large to simulate row by row; the limit is {MAX_SIMULATED_ROWS:,}"
            )
        ends = np.cumsum(self._chances if self.population.laws.discrete else self.population.shares)
        one, batch = partial(self._sample, n, ends), min(batch_size(n), 10)
        return np.array(replicate(one, count, seed=seed, workers=workers, batch=batch))

    @property
    def _chances(self) -> Array:
        chances = self.population.shares[self.grid.rows] * self.grid.probabilities
        return chances / chances.sum()

    def _tables(self, n: int, size: int, rng: np.random.Generator) -> Array:
        """Draw each sample as the counts of the cells, so that the cost does not grow with n."""
        grid = self.grid
        tables = rng.multinomial(n, self._chances, size).astype(float)
        converged, pair = np.ones(size, bool), []
        for model in self.models:
            if isinstance(model, RegressionFit):
                model, done = model.refit_laws(tables)
                model = model[:, grid.firsts] if model.shape[1] > 1 else model
                converged &= done
            pair.append(model)
        totals = total_kl(pair[0], pair[1], np.add.reduceat(tables, grid.firsts, axis=1))
        return np.where(converged, totals, np.nan)

    def _sample(self, n: int, ends: Array, rng: np.random.Generator) -> float:
        """Draw one sample, given the cumulative chances of the cells, or of a density's rows."""
        laws, shares = self.population.laws, self.population.shares
        drawn = ends.searchsorted(ends[-1] * rng.random(n), "right")
        rows = self.grid.rows[drawn] if laws.discrete else drawn
        outcomes = self.grid.outcomes[drawn] if laws.discrete else laws[rows].rvs(n, rng)
        _, examples, counts = np.unique(rows, return_index=True, return_counts=True)
        pair = []
        for model in self.models:
            if isinstance(model, RegressionFit):
                fit = model.refit(outcomes, rows=self.grid.rows.searchsorted(rows))
                if not fit.converged:
                    return math.nan
                pair.append(fit.laws()[examples])
            else:
                pair.append(model[rows[examples]] if model.shape == shares.shape else model)
        return float(total_kl(pair[0], pair[1], counts.astype(float)))
