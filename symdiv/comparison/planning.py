"""The sample size at which a true model and a rival family can be told apart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from symdiv.comparison.grids import grid_of
from symdiv.comparison.population import Population
from symdiv.comparison.projection import Projection, project_onto
from symdiv.comparison.simulation import Study
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.fitted import Array
from symdiv.models.parallel import check_count, check_workers
from symdiv.models.regression import RegressionFit
from symdiv.models.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """How large a sample must be for the divergence between two models to pass a threshold.

    Attributes
    ----------
    rival : Projection
        The rival's closest member, or the rival as it was given.
    threshold : float
    sizes : tuple of int
        The sample sizes that were simulated.
    divergences : ndarray of shape (sizes, replicates)
        The divergence between the two fits to each sample, with NaN where a fit failed.
    refitted : tuple of bool
        Whether the truth, and the rival, were fitted to each sample.
    """

    rival: Projection
    threshold: float
    sizes: tuple[int, ...]
    divergences: Array
    refitted: tuple[bool, bool]

    @property
    def kl(self) -> float:
        """The divergence from the truth to the rival, for one observation."""
        return self.rival.kl

    @property
    def n(self) -> float:
        """The least whole n at which n `kl` passes the threshold, or inf if there is none."""
        return math.floor(self.threshold / self.kl) + 1 if self.kl else math.inf

    @property
    def table(self) -> pd.DataFrame:
        """A row for each simulated size.

        ``expected`` is n `kl`, and ``mean`` and ``median`` are those of the simulated divergences.
        ``chance`` is the share of samples that passed the threshold, with its standard error
        ``se``. Samples that could not be fitted are counted in ``failed``, and do not pass.
        """
        values = pd.DataFrame(self.divergences)
        chance = (values > self.threshold).mean(axis=1)
        columns = {
            "n": np.array(self.sizes, np.int64),
            "expected": np.multiply(self.sizes, self.kl),
            "mean": values.mean(axis=1),
            "median": values.median(axis=1),
            "chance": chance,
            "se": np.sqrt(chance * (1 - chance) / values.shape[1]),
            "failed": values.isna().sum(axis=1),
        }
        return pd.DataFrame(columns)

    @property
    def heading(self) -> str:
        """The size that is needed, and what was simulated."""
        truth, rival = self.rival.names
        which = "the closest" if self.refitted[1] else "a given"
        lines = [
            f"{truth} (the truth) against {which} {rival}",
            f"Divergence {self.kl:.4g} nats an observation",
            f"The expected divergence passes {self.threshold:g} at n = {self.n:,}"
            if self.kl
            else "The rival matches the truth, so no sample size tells them apart",
        ]
        if self.sizes:
            fitted = [
                name for name, was in zip(self.rival.names, self.refitted, strict=True) if was
            ]
            count = self.divergences.shape[1]
            lines.append(f"{count:,} samples of each size, fitted by {' and '.join(fitted)}")
        return "\n".join(lines)

    def _shown(self) -> pd.DataFrame:
        return self.table


def sample_size(
    truth: Any,
    rival: Any,
    *,
    link: str | None = None,
    weights: ArrayLike | None = None,
    threshold: float = 5,
    n: ArrayLike = (),
    replicates: int = 1000,
    seed: Any = 0,
    workers: int | None = None,
) -> SampleSize:
    """Find the sample size at which the divergence from a true model to a rival passes a threshold.

    Parameters
    ----------
    truth : distribution or RegressionFit
        One distribution, or a regression from `fit` or `specify`, whose rows are the population.
    rival : str, RegressionFit or distribution
        A family as `project` takes it, of which the closest member counts; or a distribution, which
        stays as it is.
    link, weights
        As in `project`.
    threshold : float
        In nats. The default is the paper's for a decisive difference.
    n : int or sequence of int, optional
        Sizes at which to simulate the chance of passing. Each sample is fitted by the rival's
        family, and by the truth's if `fit` has it, which gives the `kl` that `compare` reports.
    replicates : int
        The samples of each size.
    seed, workers : optional
        The results depend on the seed, and not on the number of threads.

    Examples
    --------
    >>> import symdiv as sd
    >>> sd.sample_size(sd.distribution("zip", mean=2, zero=0.5), "negbin").n
    124
    """
    if not (isinstance(threshold, Real) and 0 < threshold < math.inf):
        raise ValueError(f"threshold must be a positive number, not {threshold!r}")
    sizes = tuple(check_count("n", size) for size in np.ravel(n).tolist())
    replicates, workers = check_count("replicates", replicates), check_workers(workers)
    population = Population.of(truth, weights)
    if isinstance(rival, (str, RegressionFit)):
        closest, second, grid = project_onto(population, population.rival(rival, link))
    else:
        closest = _as_given(population, rival, link)
        second, grid = closest.law, grid_of(population.laws)

    refitted = "family" in population.structure, isinstance(second, RegressionFit)
    divergences = np.empty((len(sizes), replicates))
    if sizes:
        if not any(refitted):
            raise ValueError("neither model can be fitted to a sample, so nothing can be simulated")
        first = population.fit_on(grid, population.structure) if refitted[0] else population.laws
        study = Study(population, grid, (first, second))
        root = int(np.random.default_rng(seed).integers(2**63))
        for row, size in zip(divergences, sizes, strict=True):
            row[:] = study.simulate(size, replicates, [root, size], workers)
    return SampleSize(closest, float(threshold), sizes, divergences, refitted)


def _as_given(population: Population, rival: Any, link: str | None) -> Projection:
    law = as_distribution(rival)
    if link is not None:
        raise ValueError("link is for a family, and this rival is one distribution")
    if law.shape not in ((), population.shares.shape):
        raise ValueError(
            f"the rival must be one law, or one for each row, not of shape {law.shape}"
        )
    population.check_measure(law.name, law.discrete)
    return Projection((population.name, law.name), population.divergence(law), law, {})
