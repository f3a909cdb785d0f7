"""Standard distributions that claims about both papers use."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic.symbols import half, nu


def normal(at: Expr, mean: Expr = 0, variance: Expr = 1) -> Expr:
    """Return the normal density."""
    return sp.exp(-((at - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)


def normal_cdf(at: Expr) -> Expr:
    """Return Φ."""
    return sp.erfc(-at / sp.sqrt(2)) / 2


def logistic_cdf(at: Expr) -> Expr:
    """Return the logistic distribution function."""
    return 1 / (1 + sp.exp(-at))


def cauchy(at: Expr, precision: Expr = 1) -> Expr:
    """Return the centred Cauchy density whose scale is 1/precision."""
    return precision / (sp.pi * (1 + (precision * at) ** 2))


def student_t(at: Expr) -> Expr:
    """Return the density of Student's t with ν degrees of freedom."""
    return (1 + at**2 / nu) ** (-(nu + 1) / 2) / (sp.sqrt(nu) * sp.beta(nu / 2, half))
