"""Table 1 as printed, and the quantities that follow from its rows.

A printed effect is an interval of the numbers that round to it, and interval arithmetic carries
that rounding into the results. Each function takes a column: "absent" or "present", for edema.
"""

from collections.abc import Sequence
from functools import cache
from importlib import resources
from itertools import combinations
from typing import Any, TypeAlias

import pandas as pd
from mpmath import iv

from symdiv.proofs.logic import Figure

COLUMNS = ("absent", "present")
MISSING_MODEL = 10
MISSING_EFFECT = Figure("-4.46")
"""The entry that the table omits, as its printed average implies."""

Interval: TypeAlias = Any  # An mpmath.iv.mpf, a class that is made at run time.


@cache
def table() -> pd.DataFrame:
    """Load the table as text, with each blank filled from the column without edema."""
    with resources.files(__package__).joinpath("table_1.csv").open() as file:
        rows = pd.read_csv(file, dtype=str, index_col="model").rename(index=int)
    return rows.fillna({f"{name}_present": rows[f"{name}_absent"] for name in ("effect", "kl")})


def effects(column: str, missing: Figure = MISSING_EFFECT) -> "pd.Series[str]":
    """Return each model's β'z, with `missing` as the omitted entry."""
    values = table()[f"effect_{column}"].copy()
    if column == "present":
        values[MISSING_MODEL] = missing
    return values


def ranking(column: str, missing: Figure = MISSING_EFFECT) -> list[int]:
    """List the models from the most informative. The divergence (12) increases with |β'z|."""
    return list(effects(column, missing).astype(float).abs().sort_values(ascending=False).index)


def interval(figure: str) -> Interval:
    """Enclose the numbers that round to a figure."""
    return iv.mpf(str(figure)) + iv.mpf([-0.5, 0.5]) * iv.mpf(str(Figure(figure).unit))


def kl(effect: Interval) -> Interval:
    """Enclose (12), which is 0 at 0, even, and increasing in the size of the effect."""
    size = abs(effect)
    low, high = (
        end + 2 * end / (iv.exp(end) - 1) - 2 if end > 0 else end for end in (size.a, size.b)
    )
    return iv.mpf([low.a, high.b])


class Averaging:
    """The 31 models of one column, under the information weights (7)."""

    def __init__(self, column: str, missing: Figure = MISSING_EFFECT) -> None:
        self.effects = [interval(figure) for figure in effects(column, missing)]
        self.divergences = [kl(effect) for effect in self.effects]
        self.weights = [value / sum(self.divergences) for value in self.divergences]

    def mean(self, values: Sequence[Interval]) -> Interval:
        """Return a weighted mean, taken about its own midpoint to keep the interval narrow."""
        centre = iv.fdot(self.weights, values).mid
        return centre + iv.fdot(self.weights, [value - centre for value in values])

    def mean_divergence(self, reference: Interval) -> Interval:
        """Return the bound (9) for the model whose effect is `reference`."""
        return self.mean([kl(effect - reference) for effect in self.effects])

    def entropy(self) -> Interval:
        """Return H(w) = log Σ K - Σ K log K / Σ K. Next to 0, K log K falls from 0."""
        terms = (
            value * iv.log(value) if value.a > 0 else iv.mpf([(value.b * iv.log(value.b)).a, 0])
            for value in self.divergences
        )
        return iv.log(sum(self.divergences)) - sum(terms) / sum(self.divergences)

    def pairs(self) -> list[Interval]:
        """Return the divergence within each pair of models."""
        return [kl(first - second) for first, second in combinations(self.effects, 2)]

    def pairwise_mean(self) -> Interval:
        """Return B, the mean divergence between two models drawn by their weights."""
        return self.mean([self.mean_divergence(effect) for effect in self.effects])


averaging = cache(Averaging)
