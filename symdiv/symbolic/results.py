"""What the engine returns: closed forms, validity reports, verdicts and solutions."""

from dataclasses import dataclass
from html import escape
from typing import Literal

import sympy as sp
from mpmath import mp, mpf

from symdiv.reference import Estimate
from symdiv.symbolic.identities import Step

Values = tuple[tuple[sp.Symbol, sp.Expr], ...]


def describe(values: Values) -> str:
    """Spell out parameter values, as in ``a = 7/10, b = 2``."""
    return ", ".join(f"{symbol} = {value}" for symbol, value in values)


def _orders(order: sp.Expr | None) -> str:
    return "all orders" if order is None else "KL" if order == 1 else f"order {order}"


class _Summary:
    """Shows the summary from ``__str__`` at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


@dataclass(frozen=True, repr=False)
class ClosedForm(_Summary):
    """A divergence as an expression in the parameters.

    Attributes
    ----------
    expression : sympy.Expr
        The closed form, or the unevaluated integral.
    order : sympy.Expr
        The Rényi order, 1 for Kullback-Leibler.
    reverse : bool
        Whether this is K(f_0 : f_θ).
    finite : sympy.Basic or None
        The condition for the divergence to be finite; None without a closed form.
    methods : tuple of str
        How the integral was done.
    checks : int
        At how many points the closed form agreed with quadrature.
    reason : str
        Why there is no closed form; empty if there is one.
    """

    expression: sp.Expr
    order: sp.Expr
    reverse: bool
    finite: sp.Basic | None
    methods: tuple[str, ...]
    checks: int
    reason: str

    @property
    def closed(self) -> bool:
        """Whether a closed form was found."""
        return not self.reason

    @property
    def latex(self) -> str:
        """The expression in LaTeX."""
        return sp.latex(self.expression)

    def __str__(self) -> str:
        name = "K" if self.order == 1 else f"K_{self.order}"
        lines = [f"{name}({'f_0 : f_θ' if self.reverse else 'f_θ : f_0'}) = {self.expression}"]
        if not self.closed:
            return "\n  ".join([*lines, f"no closed form: {self.reason}"])
        plain = {sp.true: "finite everywhere", sp.false: "infinite everywhere"}
        lines.append(plain.get(self.finite, f"finite if {self.finite}"))
        lines += [f"by {', '.join(self.methods)}"] if self.methods else []
        return "\n  ".join([*lines, f"points checked by quadrature: {self.checks}"])

    def _repr_html_(self) -> str:
        notes = escape("; ".join(str(self).split("\n  ")[1:]))
        return f"<p>$${escape(self.latex)}$$</p><p>{notes}</p>"


@dataclass(frozen=True, repr=False)
class Validation(_Summary):
    """Whether a definition is a distribution function, a density or a copula on its domain.

    Attributes
    ----------
    status : {"proved", "refuted", "undecided"}
        "undecided" means that it passed every numeric check and no proof was found.
    reason : str
        What was established, or what fails.
    witness : tuple of (symbol, number)
        The parameters, and the variables if they matter, at which it fails.
    """

    status: Literal["proved", "refuted", "undecided"]
    reason: str
    witness: Values = ()

    def __str__(self) -> str:
        label = {"proved": "valid", "refuted": "invalid", "undecided": "not proved valid"}
        place = f" at {describe(self.witness)}" if self.witness else ""
        return f"{label[self.status]}: {self.reason}{place}"


@dataclass(frozen=True, repr=False)
class Comparison(_Summary):
    """Both directions of one divergence at one point, by quadrature."""

    values: Values
    order: sp.Expr
    forward: Estimate
    reverse: Estimate

    @property
    def gap(self) -> mpf:
        """K(f_θ : f_0) - K(f_0 : f_θ); 0 if both are infinite."""
        forward, reverse = self.forward.value, self.reverse.value
        return mp.zero if forward == reverse else forward - reverse

    @property
    def error(self) -> mpf:
        """The sum of the two quadratures' error estimates."""
        return self.forward.error + self.reverse.error

    @property
    def differs(self) -> bool:
        """Whether the gap is over a thousand times the error."""
        return abs(self.gap) > 1000 * self.error

    def __str__(self) -> str:
        place = ", ".join(filter(None, [describe(self.values), _orders(self.order)]))
        return f"{place}: {self.forward} against {self.reverse}, gap {mp.nstr(self.gap, 3)}"


@dataclass(frozen=True, repr=False)
class Verdict(_Summary):
    """Whether K(f_θ : f_0) = K(f_0 : f_θ) for all values of the parameters.

    Attributes
    ----------
    status : {"proved", "refuted", "undecided"}
        Numeric agreement alone is "undecided".
    order : sympy.Expr or None
        The order in question; None for all orders.
    reason : str
        The argument.
    steps : tuple of Step
        The identities on which a proof rests.
    witness : Comparison or None
        The point that refutes symmetry.
    evidence : tuple of Comparison
        Every point at which the two directions were compared.
    """

    status: Literal["proved", "refuted", "undecided"]
    order: sp.Expr | None
    reason: str
    steps: tuple[Step, ...] = ()
    witness: Comparison | None = None
    evidence: tuple[Comparison, ...] = ()

    def __str__(self) -> str:
        details = self.steps or ([self.witness] if self.witness else self.evidence)
        title = f"symmetry for {_orders(self.order)}: {self.status}"
        return "\n  ".join([title, self.reason, *map(str, details)])


@dataclass(frozen=True, repr=False)
class Solution(_Summary):
    """A value of one parameter at which the two directions agree.

    Attributes
    ----------
    parameter, value
        The parameter and its value: exact if `verdict` is given, and otherwise a Float.
    verdict : Verdict or None
        The proof, which holds for all values of the parameters that were left free.
    error : float
        For a numeric root, the gap changes sign within this distance of it.
    at : tuple of (symbol, number)
        For a numeric root, the values of the other parameters.
    """

    parameter: sp.Symbol
    value: sp.Expr
    verdict: Verdict | None = None
    error: float = 0.0
    at: Values = ()

    def __str__(self) -> str:
        if self.verdict:
            return f"{self.parameter} = {self.value} (proved for {_orders(self.verdict.order)})"
        place = f", at {describe(self.at)}" if self.at else ""
        return f"{self.parameter} = {self.value} ± {self.error:.1g} (numeric{place})"
