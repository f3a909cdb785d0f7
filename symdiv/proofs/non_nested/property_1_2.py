"""Property 1.2: the divergence of a normal vector."""

import sympy as sp
from sympy import Expr, Matrix

from symdiv.proofs.logic import Misprint, Steps, equal, theorem
from symdiv.proofs.logic.symbols import positive, real, y, z
from symdiv.proofs.non_nested.normal_model import (
    delta,
    expectation,
    n,
    spread,
    twice_kld,
    var_f,
    var_r,
)

# Every positive definite matrix is L L' for one such L.
ROOT_R = Matrix([[positive("r_11", "1"), 0], [real("r_21", "0"), positive("r_22", "1")]])
ROOT_F = Matrix([[positive("f_11", "2"), 0], [real("f_21", "1"), positive("f_22", "1")]])
COV_R, COV_F = ROOT_R * ROOT_R.T, ROOT_F * ROOT_F.T
GAP = Matrix([real("Delta_1", "1/2"), real("Delta_2", "-1/5")])


def _log_density(centred: Matrix, cov: Matrix) -> Expr:
    return (
        -(n * (centred.T * cov.inv() * centred)[0] + sp.log((2 * sp.pi / n) ** 2 * cov.det())) / 2
    )


def _twice_kld(gap: Matrix) -> Expr:
    noise = ROOT_R * Matrix([y, z]) / sp.sqrt(n)
    return expectation(2 * (_log_density(noise, COV_R) - _log_density(noise + gap, COV_F)), y, z)


def _printed_term(cov_r: Matrix, cov_f: Matrix) -> Expr:
    return sp.log(cov_r.det() / cov_f.det()) - (cov_f.inv() * cov_r).trace() + cov_r.rows


@theorem("(2.8)", power=sp.S.One)
def property_1_2(power: Expr) -> Steps:
    """For a normal vector, unequal means add exactly n Δ' Σf⁻¹ Δ to 2 KLD.

    So 2 KLD/n tends to Δ' Σf⁻¹ Δ. It is checked for all covariances in two dimensions, and for
    each coordinate when they are diagonal. That covers every dimension: one linear map makes
    both covariances diagonal, and changes neither the divergence nor the quadratic form.
    """
    added = _twice_kld(GAP) - _twice_kld(0 * GAP)
    yield equal("It holds in two dimensions", added, n**power * (GAP.T * COV_F.inv() * GAP)[0])
    added = twice_kld() - twice_kld().subs(delta, 0)
    yield equal("It holds for each independent coordinate", added, n**power * delta**2 / var_f)


@theorem("(2.9)", sign=Misprint(sp.S.One, sp.S.NegativeOne))
def covariance_term(sign: Expr) -> Steps:
    """With equal means, 2 KLD = tr(Σf⁻¹Σr) - log(det Σr/det Σf) - p.

    The paper has the negative of this, which is never positive. Every dimension p is covered
    as for (2.8).
    """
    yield equal(
        "It holds for each independent coordinate",
        twice_kld().subs({delta: 0, spread: 0}),
        sign * _printed_term(Matrix([var_r]), Matrix([var_f])),
    )
    yield equal(
        "It holds in two dimensions", _twice_kld(0 * GAP), sign * _printed_term(COV_R, COV_F)
    )
