"""Fit and print the constants and polynomials that elementary.h builds on."""

import mpmath
from mpmath import mpf

from symdiv.symbolic.codegen.statements import Definitions, Scope, indent, literal
from symdiv.symbolic.stabilise.chebyshev import fit_polynomial
from symdiv.symbolic.stabilise.program import THETA, polynomial
from symdiv.symbolic.stabilise.rounding import UNIT

_ERFCX_CENTRE = 4.0


def _exp(r: mpf) -> mpf:
    return (mpmath.expm1(r) - r) / r**2


def _log(z: mpf) -> mpf:
    s = mpmath.sqrt(z)
    return 2 * (mpmath.atanh(s) - s) / s**3


def _erfcx(y: mpf) -> mpf:
    x = _ERFCX_CENTRE * (1 + y) / (1 - y)
    return (x + 0.5) * mpmath.exp(x**2) * mpmath.erfc(x)


# The tolerances allow for the small share of its function's value that a polynomial supplies.
_FITS = {
    "exp_polynomial": (_exp, -0.3466, 0.3466, 2 * UNIT),
    "log_polynomial": (_log, 0, 0.0295, 8 * UNIT),
    "erfcx_polynomial": (_erfcx, -1, 1, UNIT),
}


def print_primitives() -> str:
    """Return the body of polynomials.h."""
    with mpmath.workdps(40):
        # Short enough that its product with any exponent is exact, even without a fused add.
        high = mpmath.floor(mpmath.ln2 * 2**40) / 2**40
        constants = {
            "LN2_HIGH": high,
            "LN2_LOW": mpmath.ln2 - high,
            "LOG2_E": 1 / mpmath.ln2,
            "SQRT_HALF": mpmath.sqrt(0.5),
            "ERFCX_CENTRE": _ERFCX_CENTRE,
        }
    lines = [f"#define {name} {literal(float(value))}" for name, value in constants.items()]
    for name, fit in _FITS.items():
        coefficients = fit_polynomial(*fit)
        assert coefficients is not None
        body = Scope(Definitions(), {THETA: "x"})
        body.lines.append(f"return {body.evaluate(polynomial(coefficients, THETA))};")
        lines += ["", f"INLINE vd {name}(vd x) {{", *indent(body.lines), "}"]
    return "\n".join(lines)


def files() -> dict[str, str]:
    """Return polynomials.h."""
    return {"csrc/generated/polynomials.h": print_primitives()}
