"""Jeffreys' scale of evidence."""

import sympy as sp

from symdiv.proofs.logic import Figure, Misprint, Steps, agrees, calculation, figures


@calculation("After (2.9)", lowest=Misprint(*figures("2.13 2.303")), others=figures("4.605 9.210"))
def jeffreys_thresholds(lowest: Figure, others: tuple[Figure, ...]) -> Steps:
    """Jeffreys' Bayes factors √10, 10 and 100 are 2.303, 4.605 and 9.210 on the scale of 2 KLD.

    The paper's 5 and 10 can pass for the last two, roughly. Its 2.13 is no rounding of the first.
    """
    for factor, threshold in zip((sp.sqrt(10), 10, 100), (lowest, *others), strict=True):
        yield agrees(f"The threshold is 2 log({factor})", 2 * sp.log(factor), threshold)
