"""A user's link, ready for arrays."""

import ctypes
import warnings
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from symdiv import divergence
from symdiv.divergence.laws import shifting
from symdiv.divergence.links import evaluate
from symdiv.kernels import LinkKernels, ufunc_at
from symdiv.kernels.facts import Transfer
from symdiv.symbolic.compiling import build
from symdiv.symbolic.compiling.charts import theta
from symdiv.symbolic.compiling.evaluation import Evaluator, make_segments
from symdiv.symbolic.compiling.plan import Plan, make_plan
from symdiv.symbolic.links import Link, LocationLink, SurvivalLink


class NoCompilerWarning(RuntimeWarning):
    """No C compiler was found, so a link is evaluated with NumPy."""


class CompiledLink(divergence.Link):
    """A link whose divergences take arrays of its own parameters, in the order of its definition.

    Attributes
    ----------
    definition : SurvivalLink or LocationLink
    compiled : bool
        False if there was no C compiler.
    methods : dict
        How each of "kl", "kl_reverse", "renyi" and "renyi_reverse" is evaluated: by its
        "closed form" or by "quadrature".
    """

    def __init__(self, definition: Link, plan: Plan, library: ctypes.CDLL | None) -> None:
        self.definition, self.compiled = definition, library is not None
        self._parameters, self._own = tuple(map(str, definition.parameters)), plan.at_effect
        self._at_effect = sympy.lambdify(theta, plan.at_effect, "numpy")
        self.methods, functions = {}, []
        segments = make_segments(plan, library)
        for kind in ("kl", "renyi"):
            for reverse, name in ((False, kind), (True, f"{kind}_reverse")):
                closed = getattr(plan.directions[reverse].programs, kind)
                self.methods[name] = "closed form" if closed else "quadrature"
                if kernel := build.address(library, name):
                    functions.append(ufunc_at(kernel, 1, kind == "renyi", name))
                else:
                    functions.append(getattr(Evaluator(definition, plan, segments, reverse), kind))
        interval = build.address(library, "interval")
        kernels = LinkKernels("user-defined", "user-defined", functions, interval)
        super().__init__(kernels, kinks=plan.kinks)

    @cached_property
    def symmetric(self) -> bool:
        """Whether both directions are proved to agree, for all parameters and orders."""
        return self.definition.symmetry().status == "proved"

    def kl(self, *values: Any, reverse: bool = False, out: Any = None) -> Any:
        """Return K(f_θ : f_0), or K(f_0 : f_θ) if `reverse`; NaN outside the parameters' domain."""
        self._check_count(values)
        function = self._kernels.kl_reverse if reverse else self._kernels.kl
        return function(*values) if out is None else function(*values, out=out)

    def renyi(self, *values: Any, order: Any = None, reverse: bool = False, out: Any = None) -> Any:
        """Return the Rényi divergence. The order follows the parameters, or is given by name."""
        if order is None and values:
            values, order = values[:-1], values[-1]
        self._check_count(values)
        return evaluate(self._kernels, values, order, reverse, out)

    def renyi_at_effects(
        self, effects: NDArray[np.float64], order: float, reverse: bool = False
    ) -> NDArray[np.float64]:
        """Return `renyi` at a fit's linear predictors."""
        with np.errstate(over="ignore"):
            return super().renyi_at_effects(self._at_effect(effects), order, reverse)

    def _bind(self, values: tuple[Any, ...]) -> Transfer:
        self._check_count(values)
        transfer, own = shifting(self.law), sympy.Dummy()
        ((parameter, domain),) = self.definition.parameters.items()
        (effect,) = sympy.solve(self._own - own, theta)
        with np.errstate(all="ignore"):
            effects = sympy.lambdify(own, effect, "numpy")(*values)
        if not np.all(np.isfinite(effects) | np.isnan(values[0])):
            raise ValueError(f"{parameter} must be inside {domain}")
        return transfer.at(effects)

    def __repr__(self) -> str:
        return f"{self.definition!r}.compile()"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, _describe(self.definition)


def _describe(link: Link) -> tuple[str, sympy.Expr, sympy.Symbol, dict[sympy.Symbol, sympy.Set]]:
    if isinstance(link, SurvivalLink):
        return "survival", link.G, link.variable, link.parameters
    return "location", link.density, link.variable, dict(list(link.parameters.items())[1:])


def restore(kind: str, *arguments: Any) -> CompiledLink:
    """Compile a link again from its pickled definition. Stored results refer to this function."""
    return compile_link({"survival": SurvivalLink, "location": LocationLink}[kind](*arguments))


def compile_link(link: Link) -> CompiledLink:
    """Derive, stabilise, print and build a link's kernels, or load them from the cache."""
    if not link.parameters:
        raise ValueError("a link needs at least one parameter to be compiled")
    compiler = build.find_compiler()
    if compiler is None:
        message = "no C compiler was found (set CC), so this link is evaluated with NumPy"
        warnings.warn(message, NoCompilerWarning, stacklevel=3)
        return CompiledLink(link, make_plan(link), None)
    kind, formula, variable, domains = _describe(link)
    # srepr sorts a dictionary, but the order of the parameters matters.
    key = sympy.srepr((kind, formula, variable, list(domains.items()), link.time_limit))
    return CompiledLink(link, *build.load(key, partial(make_plan, link), compiler))
