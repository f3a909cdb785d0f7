"""The KL integral of two rational densities on the real line, by residues."""

import sympy as sp

from symdiv.symbolic.integration.products import NoRuleError, Value, as_product, exponential
from symdiv.symbolic.integration.rules import complete_square
from symdiv.symbolic.pair import Pair


def kl_by_residues(part: Pair) -> Value:
    """Integrate first · log(first / second) for products of whole powers of quadratics.

    On the real line log((x-m)² + w²) is twice the real part of log(x - m + iw), which has no
    singularity in the upper half-plane, so only the poles of the first density contribute.
    """
    x, space = part.variables[-1], part.space
    both = (part.first, part.second)
    if not all(e.is_infinite for e in space.ends(x)) or not all(
        f.is_rational_function(x) for f in both
    ):
        raise NoRuleError
    first, second = (as_product(f, x, space) for f in both)
    ratio = first * second**-1
    zeros, scales = {}, {}
    for base in {**first.powers, **second.powers}:
        scales[base], centre, square = complete_square(base, x)
        zeros[base] = centre, exponential(space.log(square) / 2)

    def mean(function: sp.Expr) -> sp.Expr:
        total = sp.S.Zero
        for pole, power in first.powers.items():
            if power < 0:
                centre, width = zeros[pole]
                rest = first.as_expr() / pole**power
                regular = rest * function * (scales[pole] * (x - centre + sp.I * width)) ** power
                residue = regular.diff(x, -power - 1) / sp.factorial(-power - 1)
                total += 2 * sp.pi * sp.I * residue.subs(x, centre + sp.I * width)
        return total

    constant = ratio.scale + sum(p * space.log(scales[b]) for b, p in ratio.powers.items())
    logs = (2 * p * sp.log(x - zeros[b][0] + sp.I * zeros[b][1]) for b, p in ratio.powers.items())
    if len([power for power in first.powers.values() if power < 0]) != 1:
        raise NoRuleError
    # With one pole each logarithm is multiplied by the mass, which is real, so its phase drops out.
    value = mean(constant + sp.Add(*logs)).replace(
        lambda e: isinstance(e, sp.log) and e.has(sp.I),
        lambda e: sp.log(sp.expand(e.args[0] * e.args[0].subs(sp.I, -sp.I))) / 2,
    )
    return Value(sp.cancel((value + value.subs(sp.I, -sp.I)) / 2)).by("residues")
