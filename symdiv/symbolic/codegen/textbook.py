"""Print a family's textbook formula with its error bound, for csrc/families/quick.h."""

from __future__ import annotations

import sympy
from sympy import Add, Expr, Mul, S, Set, Symbol, log

from symdiv.symbolic.codegen.balls import BallScope
from symdiv.symbolic.codegen.statements import indent
from symdiv.symbolic.families.bounds import error_bound
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction


class _GroupScope(BallScope):
    """A block whose statements each take a group of plain vectors."""

    prefix, rewrites = "q", False

    def _call(self, operation: str, *arguments: str) -> str:
        name = f"x{next(self._numbers)}"
        if operation not in ("log", "exp", "loggamma", "digamma"):
            self.lines.append(
                f"vd {name}[GROUP]; EACH {name}[k] = q_{operation}({', '.join(arguments)});"
            )
        elif arguments[0].endswith("[k]"):
            self.lines.append(f"vd {name}[GROUP]; q_{operation}({name}, {arguments[0][:-3]});")
        else:
            return self._call(operation, self._call("high", *arguments))
        return f"{name}[k]"


def textbook_body(pair: Pair, reduction: Reduction) -> list[str]:
    """Return the body of a kernel for Kullback-Leibler that gives up where it cancels."""
    parameters = [*pair.twins, *pair.twins.values()]
    scope = _GroupScope({symbol: f"a{j}[k]" for j, symbol in enumerate(parameters)}, {})
    for j in range(len(parameters)):
        scope.lines.append(f"vd a{j}[GROUP]; load_group(a{j}, in[{j}] + i, GROUP * LANES);")
    domains = [*pair.family.parameters.values()] * 2
    safe = " & ".join(_safe(scope.value(s), d) for s, d in zip(parameters, domains, strict=True))
    result = "v_set(UNDECIDED)"
    for test, value in reversed(reduction.cases[0]):
        if value in (S.NaN, S.Infinity):
            found = "v_select(safe, v_set(INFINITY), v_set(UNDECIDED))"
            found = "v_set(UNDECIDED)" if value is S.NaN else found
        else:
            plain = value.xreplace(reduction.definitions).replace(Add, _one_logarithm)
            found = f"accept(safe, {scope.value(plain)}, {scope.value(error_bound(plain))})"
        result = found if test is S.true else f"v_select({scope.mask(test)[0]}, {found}, {result})"
    last = [
        "vd y[GROUP];",
        "EACH {",
        *indent([f"const vm safe = {safe};", f"y[k] = {result};"]),
        "}",
    ]
    lines = [*scope.lines, *last, "store_group(out + i, GROUP * LANES, y);"]
    return ["for (size_t i = 0; i < n; i += GROUP * LANES) {", *indent(lines), "}"]


def _safe(name: str, domain: Set) -> str:
    """Return the lanes in which a parameter is inside its domain, and of a moderate size."""
    if -1 in domain:
        return f"v_lt(v_abs({name}), v_set(0x1p100))"
    return f"v_lt(v_set(0x1p-100), {name}) & v_lt({name}, v_set({'0x1p100' if 2 in domain else 1}))"


def _one_logarithm(*terms: Expr) -> Expr:
    """Add terms, turning sums and differences of logarithms into one."""
    groups: dict[Expr | Symbol, list[Expr]] = {}
    rest = []
    for term in terms:
        factor, inner = term.as_independent(log, as_Add=False)
        if isinstance(inner, log):
            sign = -1 if factor.could_extract_minus_sign() else 1
            groups.setdefault(sign * factor, []).append(inner.args[0] ** sign)
        else:
            rest.append(term)
    logs = (factor * sympy.log(Mul(*inner), evaluate=False) for factor, inner in groups.items())
    return Add(*rest, *logs)
