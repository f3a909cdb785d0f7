"""Print the weight in the proportional odds partial likelihood, and its derivatives, as Cython."""

import sympy
from sympy import Expr, exp
from sympy.printing.str import StrPrinter

eta, decay, odds, inverse = sympy.symbols("eta decay odds inverse", positive=True)

#: A subject's hazard over the rate at which the baseline odds grow.
WEIGHT = exp(eta) / (1 + odds * exp(eta))

_FIELDS = {"value": (), "e": (eta,), "a": (odds,), "ee": (eta, eta), "ea": (eta, odds)}
_FIELDS["aa"] = (odds, odds)


class _Printer(StrPrinter):
    def _print_Pow(self, expr: Expr, rational: bool = False) -> str:
        return "*".join([self._print(expr.base)] * int(expr.exp))


def _print_function(name: str, function: Expr) -> list[str]:
    lines = [
        f"cdef inline Terms {name}(double decay, double odds) noexcept nogil:",
        "    cdef double inverse = 1 / (decay + odds)",
        "    return Terms(",
    ]
    for field, variables in _FIELDS.items():
        term = (function.diff(*variables) if variables else function).subs(eta, -sympy.log(decay))
        term = term.replace(sympy.log, lambda argument: sympy.log(sympy.factor(argument)))
        term = sympy.expand_log(sympy.factor(term).subs(decay + odds, 1 / inverse))
        lines.append(f"        {field}={_Printer().doprint(term)},")
    return [*lines, "    )"]


def print_odds_weight() -> str:
    """Return the body of odds_weight.pxi."""
    lines = [
        "# A value and its derivatives in η (e) and the baseline odds (a); decay is exp(-η).",
        "ctypedef struct Terms:",
        f"    double {', '.join(_FIELDS)}",
    ]
    for name, function in (("weight", WEIGHT), ("log_weight", sympy.log(WEIGHT))):
        lines += ["", "", *_print_function(name, function)]
    return "\n".join(lines)


def files() -> dict[str, str]:
    """Return the Cython include file."""
    return {"models/survival/generated/odds_weight.pxi": print_odds_weight()}
