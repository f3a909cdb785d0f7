"""Copulas, and their divergence from independence."""

from __future__ import annotations

from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from symdiv.divergence.links import at_df, evaluate, link, look_up
from symdiv.kernels import ACTIVE, LinkKernels
from symdiv.kernels.generated.catalog import COPULAS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from symdiv.kernels.facts import Facts

# How far a correlation matrix may be from symmetric, or its diagonal from 1.
_TOLERANCE = 1e-12


class Copula:
    """A family of copula densities c. Get one from `copula`.

    Divergences are between c and independence, in nats, and hold for any continuous margins. They
    take arrays as a `Link`'s do. A parameter outside the family's range gives NaN, and perfect
    dependence gives ``inf``.
    """

    def __init__(self, kernels: LinkKernels, symmetric: bool) -> None:
        self._kernels, self._symmetric = kernels, symmetric

    @property
    def name(self) -> str:
        """The name that `copula` knows it by."""
        return self._kernels.name

    @property
    def symmetric(self) -> bool:
        """Whether both directions are proved to agree, for every parameter and order."""
        return self._symmetric

    def kl(self, theta: ArrayLike, *, reverse: bool = False, out: Any = None) -> Any:
        """Return the mutual information K(c : 1), or K(1 : c) if `reverse`.

        Examples
        --------
        >>> import symdiv as sd
        >>> sd.copula("clayton").kl([0, 2])
        array([0.        , 0.43194562])
        """
        return self.renyi(theta, 1.0, reverse=reverse, out=out)

    def renyi(
        self, theta: ArrayLike, order: ArrayLike, *, reverse: bool = False, out: Any = None
    ) -> Any:
        """Return the Rényi divergence of c from independence; ``inf`` where its integral is.

        The arguments are those of `Link.renyi`, with the copula's parameter as `theta`.
        """
        return evaluate(self._kernels, (theta,), order, reverse, out)

    def index(self, theta: ArrayLike) -> Any:
        """Return the normalised index of dependence 1 - exp(-K_1/2), which runs from 0 to 1."""
        return np.negative(np.expm1(np.negative(self.renyi(theta, 0.5))))

    def __repr__(self) -> str:
        return f"symdiv.copula({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return copula, (self.name,)


class MultivariateGaussian(Copula):
    """The Gaussian copula of `dim` variables. Its parameter is a correlation matrix, or a stack."""

    def __init__(self, dim: int) -> None:
        super().__init__(ACTIVE.copulas["gaussian"], symmetric=False)
        self.dim = dim

    def renyi(
        self, theta: ArrayLike, order: ArrayLike, *, reverse: bool = False, out: Any = None
    ) -> Any:
        """Return the Rényi divergence for each matrix in the last two axes of `theta`."""
        excess, slack = self._spectrum(np.asarray(theta, dtype=float))
        # Along each eigenvector the two laws are centred normals, whose squares have rates in the
        # ratio 1 / λ: that is half of the divergence under proportional hazards.
        orders = np.asarray(order, dtype=float)[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            effects = -np.log1p(np.where(excess + 1 <= slack, -1, excess))
            margin = 1 + (orders if reverse else 1 - orders) * excess
        terms = link("ph").renyi(effects, orders if np.ndim(order) else order, reverse=reverse)
        terms = np.where((orders > 1) & (margin <= orders * slack), np.inf, terms)
        return np.multiply(terms.sum(axis=-1), 0.5, out=out)

    def _spectrum(self, matrices: NDArray[np.float64]) -> tuple[Any, Any]:
        """Return the eigenvalues less 1, and their rounding error."""
        if matrices.shape[-2:] != (self.dim, self.dim):
            size = f"{self.dim} by {self.dim}"
            raise ValueError(f"expected {size} correlation matrices, not shape {matrices.shape}")
        missing: Any = np.isnan(matrices).any(axis=(-2, -1), keepdims=True)
        # Without the diagonal, small correlations keep their digits.
        apart = np.where(missing, 0, matrices - np.eye(self.dim))
        if not (abs(apart) <= 1 + _TOLERANCE).all():
            raise ValueError("a correlation matrix has entries from -1 to 1")
        if (abs(np.diagonal(apart, axis1=-2, axis2=-1)) > _TOLERANCE).any():
            raise ValueError("a correlation matrix has ones on its diagonal")
        if (abs(apart - apart.mT) > _TOLERANCE).any():
            raise ValueError("a correlation matrix is symmetric")
        excess = np.linalg.eigvalsh(apart * (1 - np.eye(self.dim)))
        slack = 4 * np.finfo(float).eps * self.dim * abs(excess).max(axis=-1, keepdims=True)
        if (excess + 1 < -slack).any():
            lowest = excess.min() + 1
            raise ValueError(f"a correlation matrix has no negative eigenvalue, not {lowest:.3g}")
        return np.where(missing[..., 0], np.nan, excess), slack

    def __repr__(self) -> str:
        return f"symdiv.copula({self.name!r}, dim={self.dim})"

    def __reduce__(self) -> tuple[Any, ...]:
        return copula, (self.name, None, self.dim)


@lru_cache
def _bivariate(facts: Facts, df: float | None) -> Copula:
    kernels = ACTIVE.copulas[facts.name]
    return Copula(kernels if df is None else at_df(kernels, facts, df), facts.symmetric)


def copula(name: str, df: float | None = None, dim: int | None = None) -> Copula:
    """Return a family of copulas by its name, in any letter case.

    Parameters
    ----------
    name : str
        "gaussian", "student-t" or "wrapped-cauchy" (ρ from -1 to 1), "fgm" (θ from -1 to 1),
        "frank" (any θ), "clayton" (θ ≥ 0) or "gumbel" (θ ≥ 1).
    df : float, optional
        The degrees of freedom of "student-t". The name "student-t(df=3)" gives them too.
    dim : int, optional
        For "gaussian": take correlation matrices of this size, and not single correlations.
    """
    facts, df = look_up("copula", name, df, COPULAS)
    if dim is None:
        return _bivariate(facts, df)
    if facts.name != "gaussian":
        raise ValueError(f"the {facts.name} copula is bivariate: only the Gaussian takes dim")
    if not isinstance(dim, Integral) or int(dim) < 2:
        raise ValueError(f"dim must be a whole number, at least 2, not {dim!r}")
    return MultivariateGaussian(int(dim))
