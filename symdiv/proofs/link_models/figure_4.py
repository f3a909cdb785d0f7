"""Figure 4: the mixture of the models in Table 1.

Pairs of figures are for edema absent and present.
"""

from functools import cache

import numpy as np
from scipy import integrate, special, stats

from symdiv.proofs.link_models.printed_table import COLUMNS, averaging
from symdiv.proofs.logic import (
    Estimate,
    Figure,
    Misprint,
    Steps,
    agrees,
    calculation,
    compares,
    figures,
    same,
    theorem,
)

Pair = tuple[Figure, ...]


@cache
def _mixture(column: str) -> dict[str, Estimate]:
    """Integrate divergences of the mixture that the printed effects define.

    Proposition 1 lets any baseline stand for all. On a logistic one, each model is a shift.
    """
    models = averaging(column)
    shifts, weights = np.array(
        [[float(x.mid) for x in xs] for xs in (models.effects, models.weights)]
    )
    weights /= weights.sum()

    def integrands(x: float) -> np.ndarray:
        parts, null = stats.logistic.pdf(x - shifts), stats.logistic.pdf(x)
        mixture = weights @ parts
        spread = weights @ special.rel_entr(parts, mixture)
        return np.array([spread, special.rel_entr(mixture, null), special.rel_entr(null, mixture)])

    values, error = integrate.quad_vec(integrands, -60, 80, epsrel=1e-11)
    names = "JS", "to null", "from null"
    return {name: Estimate(value, error) for name, value in zip(names, values, strict=True)}


@theorem("Text on Figure 4", pairs=Misprint(365, 465))
def number_of_pairs(pairs: int) -> Steps:
    """The 31 models form 465 pairs, not 365."""
    yield same("There are this many pairs", len(averaging("absent").pairs()), pairs)


@calculation("Text on Figure 4", pairwise=figures("7.985 7.311"), below=(127, 130))
def figure_4(pairwise: Pair, below: tuple[int, int]) -> Steps:
    """H(w) is the smaller bound in (11), and about 28% of the pairwise divergences lie below it.

    B is 7.985 without edema, as printed. With edema the paper has 7.305; the small difference
    turns on the missing effect of model 10, which is inferred here.
    """
    for column, printed, count in zip(COLUMNS, pairwise, below, strict=True):
        models = averaging(column)
        entropy, pairwise_mean = models.entropy(), models.pairwise_mean()
        yield agrees(f"With edema {column}, this is B", pairwise_mean, printed)
        yield compares("H(w) is below B", entropy, "<", pairwise_mean)
        found = sum(pair.mid < entropy.mid for pair in models.pairs())
        yield agrees("This many of the 465 pairs lie below H(w)", found, count)


@calculation(
    "(11), and the text on Figure 4",
    jensen_shannon=Misprint(figures("7.985 7.305"), figures("1.41 1.36")),
    relation=Misprint("<", ">"),
)
def jensen_shannon_is_not_pairwise(jensen_shannon: Pair, relation: str) -> Steps:
    """The Jensen-Shannon divergence is not the mean over pairs, and H(w) does not bound that mean.

    It is the mean divergence of the models from their mixture. The weighted mean over pairs is
    B, whose values stand here as the printed form. H(w) bounds only the former.
    """
    for column, value in zip(COLUMNS, jensen_shannon, strict=True):
        found, models = _mixture(column)["JS"], averaging(column)
        yield agrees(f"With edema {column}, this is the Jensen-Shannon divergence", found, value)
        yield compares("It is below H(w), as (11) says", found, "<", models.entropy())
        mean = sum(models.pairs()) / len(models.pairs())
        yield compares(f"The mean over pairs is {relation} H(w)", mean, relation, models.entropy())


@calculation("After (8)", to_null=Figure("10.56"), from_null=Figure("3.74"))
def mixing_breaks_symmetry(to_null: Figure, from_null: Figure) -> Steps:
    """A mixture of symmetric links need not be symmetric: Table 1's gives 10.56 and 3.74."""
    found = _mixture("absent")
    yield agrees("Without edema, this is K(f_m:f_0)", found["to null"], to_null)
    yield agrees("This is K(f_0:f_m)", found["from null"], from_null)
