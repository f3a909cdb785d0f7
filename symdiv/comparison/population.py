"""A true law, or a regression's rows, taken as the population that samples come from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symdiv.comparison.divergence import total_kl
from symdiv.comparison.grids import Grid
from symdiv.comparison.model import fit_structure, laws_of
from symdiv.comparison.nesting import Structure, is_uniform
from symdiv.comparison.sources import frequencies
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.fitted import Array
from symdiv.models.regression import FAMILIES, RegressionFit
from symdiv.models.regression.families import choose_link

#: A divergence below this is what the search leaves of zero.
_NEGLIGIBLE = 1e-15
# The optimiser's tolerances are in nats, so the probabilities are made the counts of a sample.
SAMPLE = 1e4


class Population(NamedTuple):
    """Rows with a law and a share each. `structure` has a family only if `fit` has it."""

    name: str
    laws: Any
    shares: Array
    structure: Structure
    fit: RegressionFit | None = None

    @classmethod
    def of(cls, truth: Any, weights: ArrayLike | None = None) -> Population:
        """Read one distribution, or a regression, whose rows have `weights` or else its own."""
        if not hasattr(truth, "structure"):
            if weights is not None:
                raise ValueError("weights are for the rows of a regression, and this is one law")
            return cls._of_law(as_distribution(truth))
        structure = truth.structure()
        if not isinstance(truth, RegressionFit) or structure.get("random"):
            raise ValueError(f"the rows of a {structure['name']} model have no laws of their own")
        if not truth.converged:
            raise ValueError(f"{structure['name']} did not converge, so it cannot be the truth")
        shares = truth.weights if weights is None else frequencies(weights, len(truth.weights))
        shares = np.ones(1) if is_uniform(structure) else shares / shares.sum()
        return cls(structure["name"], laws_of(truth, structure), shares, structure, truth)

    @classmethod
    def _of_law(cls, law: Any) -> Population:
        if law.shape not in ((), (1,)):
            raise ValueError(f"give one law, not an array of shape {law.shape}; or use specify")
        structure: dict[str, Any] = {"designs": {"mean": np.ones((1, 1))}}
        family = "binomial" if law.name == "bernoulli" else law.name
        if family in FAMILIES:
            structure["family"] = family
        if law.discrete and np.isfinite(top := np.reshape(law.support()[1], 1)):
            structure["trials"] = top.astype(float)
        return cls(law.name, law if law.shape else law[None], np.ones(1), structure)

    def rival(self, family: Any, link: str | None) -> Structure:
        """Describe a family on these rows: by its name, with the same terms, or as a fit has it."""
        if isinstance(family, RegressionFit):
            structure = family.structure()
            if link is not None or structure.get("random"):
                raise ValueError("a fit gives its own link, and may have no random intercept")
            if is_uniform(structure):  # any number of rows will do
                rows = np.zeros(len(self.shares), np.intp)
                structure = family.refit(np.zeros(len(rows)), rows=rows).structure()
            if len(structure["designs"]["mean"]) != len(self.shares):
                raise ValueError(f"{structure['name']} has other rows than {self.name} has")
        else:
            link = choose_link(family, link)
            name = f"{link} {family}" if family == "binomial" else family
            structure = {**self.structure, "name": name, "family": family, "link": link}
        self.check_measure(structure["name"], FAMILIES[structure["family"]].discrete)
        return structure

    def check_measure(self, name: str, discrete: bool) -> None:
        """Refuse a mass function against a density."""
        if discrete != self.laws.discrete:
            raise ValueError(
                f"one of {self.name} and {name} gives probabilities and the other a density, so"
                " they have no finite divergence"
            )

    def fit_on(self, grid: Grid, structure: Structure) -> RegressionFit:
        """Fit a family to the grid's cells, weighted by their probabilities."""
        weights = SAMPLE * self.shares[grid.rows] * grid.probabilities
        if self.fit is not None and structure is self.structure:
            fit = self.fit.refit(grid.outcomes, weights, grid.rows)
        else:
            fit = fit_structure(structure, grid.outcomes, weights, grid.rows)
        if not fit.converged:
            raise ValueError(f"no member of {structure['family']} is closest to {self.name}")
        return fit

    def divergence(self, laws: Any) -> float:
        """Return the mean over the rows of the divergence to `laws`."""
        value = float(total_kl(self.laws, laws, self.shares))
        return 0.0 if value < _NEGLIGIBLE else value
