"""Print a family's textbook formula with its error bound, for csrc/families/quick.h."""

from __future__ import annotations

import sympy
from sympy import Add, Expr, Mul, S, Set, Symbol, exp, log, loggamma, polygamma

from symdiv.symbolic.codegen.balls import BallScope
from symdiv.symbolic.codegen.statements import indent
from symdiv.symbolic.families.bounds import error_bound
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction

# The functions that take a pass of their own, by their names in quick.h.
_PASSES = {log: "log", exp: "exp", loggamma: "loggamma", polygamma: "digamma"}


class _Pass(BallScope):
    """A loop over plain vectors. Each function that it needs is evaluated by earlier passes."""

    prefix, kind, rewrites = "q", "vd", False

    def __init__(self, known: dict[Expr, str], body: list[str]) -> None:
        super().__init__(known, {})
        self._known, self._body = known, body

    def finish(self, *statements: str) -> None:
        """Add the loop to the kernel's body."""
        self._body += ["ALL {", *indent([*self.lines, *statements]), "}"]

    def _evaluate(self, expr: Expr) -> str:
        if expr in self._known:
            return self._known[expr]
        if expr.is_Pow and not expr.exp.is_Integer and not expr.is_number:
            return self.value(exp(expr.exp * log(expr.base), evaluate=False))
        if expr.func not in _PASSES or expr.is_number:
            return super()._evaluate(expr)
        earlier = _Pass(self._known, self._body)
        argument = earlier.value(expr.args[-1])
        name = f"t{len(self._known)}"
        self._body.append(f"vd {name}[PASS];")
        earlier.finish(f"{name}[k] = {argument};")
        self._body.append(f"q_{_PASSES[expr.func]}({name}, m);")
        return self._known.setdefault(expr, f"{name}[k]")


def textbook_body(pair: Pair, reduction: Reduction) -> list[str]:
    """Return the body of a kernel for Kullback-Leibler that gives up where it cancels."""
    parameters, body = [*pair.twins, *pair.twins.values()], list[str]()
    last = _Pass({symbol: f"q_input({j})" for j, symbol in enumerate(parameters)}, body)
    domains = [*pair.family.parameters.values()] * 2
    safe = " & ".join(_safe(last.value(s), d) for s, d in zip(parameters, domains, strict=True))
    result = undecided = "v_set(UNDECIDED)"
    for test, value in reversed(reduction.cases[0]):
        if value.is_number:
            found = undecided if value is S.NaN else f"accept(safe, {last.value(value)}, v_set(0))"
        else:
            plain = value.xreplace(reduction.definitions).replace(Add, _one_logarithm)
            found = f"accept(safe, {last.value(plain)}, {last.value(error_bound(plain))})"
        result = found if test is S.true else f"v_select({last.mask(test)[0]}, {found}, {result})"
    last.finish(f"const vm safe = {safe};", f"v_store(out + k * LANES, LANES, {result});")
    return body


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
