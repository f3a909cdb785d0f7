"""Print a family's kernels, whose signatures csrc/families/table.h gives."""

from __future__ import annotations

from itertools import permutations

import sympy
from sympy import And, Expr, Set, Symbol, loggamma, nan, oo

from symdiv.symbolic.codegen.balls import BallScope
from symdiv.symbolic.codegen.statements import Definitions, indent
from symdiv.symbolic.codegen.textbook import textbook_body
from symdiv.symbolic.families.definition import COUNT, EXTENDED, Case, Family, x
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction
from symdiv.symbolic.stabilise.lowering import q

_DIVERGENCE = "KERNEL void @(const double **in, double order, double *out, size_t n) {"
_QUICK = "OUTLINED void @(const double *const *in, double *out, size_t m) {"
_DENSITY = """\
KERNEL void @(const double *parameters, double shift, const double *anchor,
        const double *offset, double *high, double *low, double *error, size_t n) {"""


def ends(domain: Set) -> tuple[Expr, bool, Expr, bool]:
    """Return a domain's lower end and whether it belongs to it, then the same for its upper."""
    if domain == EXTENDED:
        return -oo, True, oo, True
    if domain == COUNT:
        return sympy.S.Zero, True, oo, False
    return domain.inf, not domain.left_open, domain.sup, not domain.right_open


def print_family(definitions: Definitions, row: int, pair: Pair, reduction: Reduction) -> str:
    """Define the kernels of one row of the table, and return that row."""
    name = "_".join([pair.family.name.replace("-", "_").strip("_"), *map(str, pair.twins)])
    kl = _print_divergence(definitions, f"{name}_kl", row, pair, reduction, None)
    renyi = _print_divergence(definitions, f"{name}_renyi", row, pair, reduction, kl)
    return f"{{{kl}, {renyi}, {_print_density(definitions, f'{name}_density', pair.family)}}}"


def _function(definitions: Definitions, name: str, header: str, body: list[str]) -> str:
    return definitions.name(name, "\n".join([header, *indent(body), "}"]))


def _print_divergence(
    definitions: Definitions, name: str, row: int, pair: Pair, reduction: Reduction, kl: str | None
) -> str:
    """Define a Rényi kernel that hands order 1 to `kl`, or without that a Kullback-Leibler one."""
    renyi = bool(kl)
    parameters = [*pair.twins, *pair.twins.values()]
    names = {q: "q"} | {symbol: f"b_exact(a[{k}])" for k, symbol in enumerate(parameters)}
    scope = BallScope(names, reduction.definitions | reduction.steps)
    domains = [*pair.family.parameters.values()] * 2
    interior, valid = (
        scope.mask(_inside(parameters, domains, closed))[0] for closed in (False, True)
    )
    edge = scope.inner()
    edge.lines += [
        f"state.open = {valid};",
        "state.value = b_select(state.open, state.value, b_set(NAN));",
    ]
    edge.cases(pair.edges(renyi))
    scope.lines += [
        "cases state = start_cases();",
        f"if (v_any(~({interior}))) {{",
        *indent(edge.lines),
        "}",
    ]
    regular = [Case(test, reduction.stabilised(value)) for test, value in reduction.cases[renyi]]
    scope.cases([pair.equal(), *regular, Case(True, nan)])
    header = "KERNEL ball @(const vd *a, ball q) {"
    body = _function(definitions, f"{name}_at", header, [*scope.lines, "return state.value;"])
    quick = "NULL"
    if regular and not renyi:
        lines = ["#ifdef FINER", *textbook_body(pair, reduction), "#endif"]
        quick = _function(definitions, f"{name}_quick", _QUICK, lines)
    finer = f"FINER[{row}].{'renyi' if renyi else 'kl'}"
    call = f"ESCALATE({quick}, {body}, {finer}, {len(parameters)});"
    lines = [f"if (order == 1.0) {kl}(in, order, out, n);", f"else {call}"] if kl else [call]
    return _function(definitions, name, _DIVERGENCE, lines)


def _inside(symbols: list[Symbol], domains: list[Set], closed: bool) -> And:
    """Return the condition that the symbols are in their domains, or else in the interiors."""
    tests = []
    for symbol, (low, has_low, high, has_high) in zip(symbols, map(ends, domains), strict=True):
        tests.append(sympy.Rel(low, symbol, "<=" if closed and has_low else "<", evaluate=False))
        tests.append(sympy.Rel(symbol, high, "<=" if closed and has_high else "<", evaluate=False))
    return And(*tests, evaluate=False)


def _print_density(definitions: Definitions, name: str, family: Family) -> str:
    names = {symbol: f"b_set(parameters[{k}])" for k, symbol in enumerate(family.parameters)}
    outer, constants = BallScope(names, {}), dict[Expr, str]()
    start, step = sympy.symbols("start step")

    def hoist(expr: Expr) -> Expr:
        """Replace the parts without x by symbols, and evaluate them ahead of the loop."""
        if expr.is_Atom or expr.is_Relational:
            return expr
        if isinstance(expr, Expr) and not expr.has(x):
            symbol = Symbol(f"constant{len(constants)}")
            constants[symbol] = outer.value(expr)
            return symbol
        if expr.is_Add or expr.is_Mul:
            fixed, varying = expr.as_independent(x, as_Add=expr.is_Add)
            if expr.is_Add and varying in (x, -x):
                return (
                    varying / x * sympy.Function("moved")(start, hoist(fixed * varying / x), step)
                )
            return expr.func(hoist(fixed), *map(hoist, expr.func.make_args(varying)))
        return expr.func(*map(hoist, expr.args))

    density = family.log_density.replace(sympy.Add, _rising)
    if family.discrete:
        density = density.xreplace({loggamma(x + 1): sympy.Function("log_factorial")(x)})
    varying = hoist(density)
    loop = outer.inner(constants | {x: "x", start: "start", step: "step"})
    loop.lines += [
        "const ball start = load_anchor(shift, anchor + i);",
        "const ball step = b_exact(v_load(offset + i, LANES, 0));",
        "const ball x __attribute__((unused)) = b_add(start, step);",
    ]
    loop.lines.append(f"store_density({loop.value(varying)}, high + i, low + i, error + i);")
    body = [*outer.lines, "for (size_t i = 0; i < n; i += LANES) {", *indent(loop.lines), "}"]
    return _function(definitions, name, _DENSITY, body)


def _rising(*terms: Expr) -> Expr:
    """Add terms, joining log Γ(y + step) - log Γ(y) into one that holds for a huge parameter y."""
    for upper, lower in permutations(terms, 2):
        if isinstance(upper, loggamma) and isinstance(-lower, loggamma) and not lower.has(x):
            (new,), (old,) = upper.args, (-lower).args
            if (step := sympy.expand(new - old)) == x or step.is_number:
                joined = sympy.Function("log_rising")(old, new, step, -lower)
                return sympy.Add(*terms) - upper - lower + joined
    return sympy.Add(*terms)
