"""What an entry of the catalog holds.

Where SymPy can integrate a definition, the entry is that definition alone. Otherwise it also
states what the generator could not derive. Statements are checked numerically only: the tests
compare them with quadrature of the definition.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympy import Expr, Interval, S, Symbol

from symdiv.symbolic.definitions import Definition

#: The first parameter on the scale that `Integrals.size` gives, and the second if there is one.
z, shape = Symbol("z", real=True), Symbol("shape", real=True)

#: The exponent in M(s), the integral of f_θ^s f_0^(1-s).
s = Symbol("s", real=True)

#: The arguments of `Tail.series`.
w, draw = Symbol("w", real=True), Symbol("draw", positive=True)

#: The log odds F / S of a distribution, at some time.
odds = Symbol("odds", real=True)


@dataclass(frozen=True)
class Patch:
    """Part of the sample space, in coordinates where the log densities bend on a scale of 1.

    Each axis, the outer first, lists its variable, its two ends, and where the bends are. The
    log ratio is stated apart from the logs, so that each can be written without cancellation.
    """

    axes: tuple[tuple[Expr, ...], ...]
    log_first: Expr
    log_second: Expr
    log_ratio: Expr


@dataclass(frozen=True)
class Integrals:
    """How to compute a divergence from `z`, `shape` and the order.

    Attributes
    ----------
    size : sympy.Expr
        z, in terms of the first parameter. The divergence is smooth in z, away from 0 and ∞.
    patches : tuple of Patch
        They cover the sample space once.
    mirrored : bool
        The patches cover half, and the other half is the same with the densities exchanged.
    margins : tuple of sympy.Expr
        For each direction: above order 1, the divergence is finite where this is positive.
    vanishes : bool
        Whether the two densities are the same at z = 0.
    elementary : tuple of sympy.Expr
        For each direction, a form free of cancellation that takes the place of the patches.
    """

    size: Expr
    patches: tuple[Patch, ...] = ()
    mirrored: bool = False
    margins: tuple[Expr, Expr] = (S.One, S.One)
    vanishes: bool = True
    elementary: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Tail:
    """The upper half of a symmetric density g, as functions of t ≥ 0 and `shape`.

    `mills` is the mass beyond t over g(t), and `score` is the slope of log g. `mills` may call
    `fitted(w)`: the mean of `series` over a standard exponential `draw`, fitted for each shape.
    """

    log_density: Expr
    score: Expr
    mills: Expr
    series: Expr | None = None


@dataclass(frozen=True)
class Transfer:
    """A survival link G as a map of `odds`, which unlike a probability has digits in both tails.

    `log_slope` is log G' at the baseline's odds. A location link needs none of this.
    """

    forward: Expr
    inverse: Expr
    log_slope: Expr


@dataclass(frozen=True)
class Forms:
    """Closed forms in the definition's parameters, as a textbook would print them."""

    kl: Expr | None = None
    kl_reverse: Expr | None = None
    moment: Expr | None = None


@dataclass(frozen=True)
class Entry:
    """A link or a copula, and the names that users know it by.

    With `integrals`, the generator derives no Rényi divergence, and a Kullback-Leibler divergence
    only if `derives_kl`. `limits` narrows a parameter's domain to what the integrals can serve.
    The generator proves symmetry where no integral is needed; otherwise `symmetry_proof` may name
    the theorem in `symdiv.proofs` that does.
    """

    name: str
    title: str
    definition: Definition
    aliases: tuple[str, ...] = ()
    stated: Forms = Forms()
    integrals: Integrals | None = None
    tail: Tail | None = None
    transfer: Transfer | None = None
    derives_kl: bool = False
    symmetry_proof: str = ""
    limits: Mapping[Symbol, Interval] = field(default_factory=dict)

    @property
    def domains(self) -> dict[Symbol, Interval]:
        """The range of each parameter that the kernels accept."""
        return {**self.definition.parameters, **self.limits}

    @property
    def prefix(self) -> str:
        """How the names of its kernels begin."""
        is_copula = isinstance(self.definition.variable, tuple)
        return self.name.replace("-", "_") + "_copula" * is_copula
