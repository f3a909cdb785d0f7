"""Corollary 2: dependence and copulas."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import logistic_cdf
from symdiv.proofs.logic import Steps, substitution, theorem
from symdiv.proofs.logic.symbols import abstract, abstract_distribution, s, u, v, x, y

F1, f1 = abstract_distribution("F1", "f1", logistic_cdf)
F2, f2 = abstract_distribution("F2", "f2", lambda y: sp.exp(-sp.exp(-y)))
c = abstract("c", lambda u, v: 1 + (1 - 2 * u) * (1 - 2 * v) / 2, positive=True)


@theorem(
    "Corollary 2", moment=c(u, v) ** s, forward=c(u, v) * sp.log(c(u, v)), reverse=-sp.log(c(u, v))
)
def corollary_2(moment: Expr, forward: Expr, reverse: Expr) -> Steps:
    """Every divergence between a joint density and its margins' product is that of its copula.

    This holds for any copula density c and any margins. So dependence is symmetric at order q
    exactly when K_q(c:1) = K_q(1:c), which at order 1 says that H(c) = E* log c.
    """
    product = f1(x) * f2(y)
    joint = c(F1(x), F2(y)) * product
    change = {u: F1(x), v: F2(y)}
    jacobian = sp.Matrix(list(change.values())).jacobian([x, y]).det()
    for name, integrand, over_square in (
        ("M(s)", joint**s * product ** (1 - s), moment),
        ("the mutual information", joint * sp.log(joint / product), forward),
        ("its reverse", product * sp.log(product / joint), reverse),
    ):
        says = f"u = F1(x), v = F2(y) frees {name} from the margins"
        yield substitution(says, integrand, over_square, change, jacobian)
