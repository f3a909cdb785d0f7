"""Print the derivatives of a multivariate normal log density, entry by entry, as Cython.

The density is written in the precision P = Ω⁻¹ and the pull u = P (y - μ), which keeps it the same
for any number of times. A direction is given by what it does to those two.
"""

from collections.abc import Callable

import sympy
from sympy import Expr, Function, Symbol

P, u = Function("P"), Function("u")
log_det, distance, weight, a, b, c, d = sympy.symbols("log_det distance weight a b c d")

#: Twice the log density, less its constant. `distance` is (y - μ)' P (y - μ).
TWICE = -log_det - distance

Direction = Callable[[Expr], Expr]


def _precision(i: Expr, j: Expr) -> Expr:
    return P(*sorted((i, j), key=str))


def _chain(expr: Expr, steps: dict[Expr, Expr]) -> Expr:
    return sympy.Add(*(expr.diff(key) * step for key, step in steps.items()))


def along_mean(i: Symbol) -> Direction:
    """Differentiate in μ[i]."""

    def differentiate(expr: Expr) -> Expr:
        pulls = {pull: -_precision(pull.args[0], i) for pull in expr.atoms(u)}
        return _chain(expr, {distance: -2 * u(i), **pulls})

    return differentiate


def along_covariance(i: Symbol, j: Symbol) -> Direction:
    """Differentiate in Ω[i, j] and Ω[j, i] together, by dP = -P dΩ P. A variance counts twice."""

    def one_way(expr: Expr, i: Symbol, j: Symbol) -> Expr:
        pulls = {x: -_precision(x.args[0], i) * u(j) for x in expr.atoms(u)}
        entries = {x: -_precision(x.args[0], i) * _precision(j, x.args[1]) for x in expr.atoms(P)}
        return _chain(expr, {log_det: _precision(i, j), distance: -u(i) * u(j), **pulls, **entries})

    return lambda expr: one_way(expr, i, j) + one_way(expr, j, i)


def _print_term(term: Expr, summed: bool) -> Expr:
    """Name the arrays' entries. A sum over subjects takes moments of u in place of its products."""
    rest, pulls = term.as_independent(u, as_Add=False)
    places = [pull.args[0] for pull in sympy.Mul.make_args(pulls) if pull != 1]
    if not summed:
        pulls = sympy.Mul(*(Symbol(f"u_{place}") for place in places))
    elif len(places) == 2:
        pulls = Symbol("m.second[{}*m.size + {}]".format(*places))
    else:
        pulls = Symbol(f"m.first[{places[0]}]" if places else "m.weight")
    return pulls * rest.replace(P, lambda i, j: Symbol(f"m.precision[{i}*m.size + {j}]"))


def _print_function(name: str, expr: Expr, summed: bool) -> list[str]:
    indices = [f"Py_ssize_t {index}" for index in sorted(map(str, expr.free_symbols))]
    pulls = [] if summed else sorted(f"double u_{pull.args[0]}" for pull in expr.atoms(u))
    arguments = ["const Moments *m", *indices, *pulls]
    terms = sorted(str(_print_term(term, summed)) for term in sympy.Add.make_args(expr.expand()))
    return [
        f"cdef inline double {name}(",
        f"    {', '.join(arguments)}",
        ") noexcept nogil:",
        "    return (",
        *(f"        - {term[1:]}" if term[0] == "-" else f"        + {term}" for term in terms),
        "    )",
    ]


def files() -> dict[str, str]:
    """Return the Cython include file."""
    mean, covariance = along_mean(a)(TWICE) / 2, along_covariance(a, b)(TWICE) / 2
    slopes = {"slope_mean": mean, "slope_covariance": covariance}
    sums = {
        "total_slope_covariance": covariance,
        "curvature_means": -along_mean(b)(mean),
        "curvature_mixed": -along_mean(c)(covariance),
        "curvature_covariances": -along_covariance(c, d)(covariance),
    }
    lines = [
        "# Slopes and negated second derivatives. Indices come in pairs for the covariance, whose",
        "# two mirrored entries move together, and singly for the mean. Totals and curvatures are",
        "# sums over subjects, given their weight and the weighted sums of u and of u u'.",
        "ctypedef struct Moments:",
        "    Py_ssize_t size",
        "    double weight",
        *(f"    const double *{field}" for field in ("precision", "first", "second")),
    ]
    for name, expr in (slopes | sums).items():
        lines += ["", "", *_print_function(name, expr, name in sums)]
    return {"models/trajectories/generated/joint_normal.pxi": "\n".join(lines)}
