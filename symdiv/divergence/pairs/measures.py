"""The Kullback-Leibler and Rényi divergences of two distributions."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.links import check_order
from symdiv.divergence.pairs import numeric, precise
from symdiv.divergence.pairs.adapters import as_numbers, as_pair
from symdiv.divergence.pairs.base import Array, Distribution, Univariate, select
from symdiv.divergence.pairs.containers import aligned, is_container, keeping_type
from symdiv.divergence.pairs.forms import Domain
from symdiv.divergence.pairs.members import Member
from symdiv.kernels import ORDER_RANGE

#: The most digits that ``dps=`` may ask for.
MAX_DPS = 1000

_DIGITS = Domain(1, True, MAX_DPS, True, True)
_CLOSED_ERROR = 1e-12


class Divergence(NamedTuple):
    """A divergence, with how it was found. Each field is an array if the distributions are.

    Attributes
    ----------
    value : float
        In nats.
    method : str
        ``"closed form"``, ``"quadrature"`` or ``"summation"``.
    error : float
        An estimate of the absolute error.
    """

    value: Any
    method: Any
    error: Any


def kl(
    p: Any,
    r: Any,
    *,
    rtol: float = 1e-10,
    dps: int | None = None,
    full_output: bool = False,
    out: Array | None = None,
) -> Any:
    """Compute the Kullback-Leibler divergence K(p : r), the mean of log(p / r) under p.

    Parameters
    ----------
    p, r : distribution
        From `distribution` or `mixture`, from ``scipy.stats`` (frozen or new-style), or arrays
        with probabilities along the last axis. Arrays of distributions broadcast.
    rtol : float
        The relative error allowed where there is no closed form.
    dps : int, optional
        Return mpmath numbers with this many correct digits.
    full_output : bool
        Return a `Divergence`, which adds the method and an error estimate.
    out : ndarray, optional
        Where to put the values.

    Returns
    -------
    float or array
        In nats. It is ``inf`` where the integral diverges, and NaN where a parameter is.

    Raises
    ------
    ToleranceError
        If quadrature or summation cannot reach its tolerance.

    Examples
    --------
    >>> from symdiv import distribution
    >>> kl(distribution("normal", loc=[0, 1, 2]), distribution("normal"))
    array([0. , 0.5, 2. ])
    """
    return renyi(p, r, 1.0, rtol=rtol, dps=dps, full_output=full_output, out=out)


def renyi(
    p: Any,
    r: Any,
    order: ArrayLike,
    *,
    rtol: float = 1e-10,
    dps: int | None = None,
    full_output: bool = False,
    out: Array | None = None,
) -> Any:
    """Compute the Rényi divergence log(∫ p^q r^(1-q)) / (q - 1) of order q.

    Parameters
    ----------
    p, r, rtol, dps, full_output, out
        As in `kl`.
    order : array_like
        Positive, and broadcast with the distributions. Order 1 gives `kl`.

    Examples
    --------
    >>> renyi([0.5, 0.5, 0], [0.25, 0.25, 0.5], [0.5, 2]).round(6)
    array([0.693147, 0.693147])
    """
    p, r = as_pair(p, r)
    if not 1e-13 <= rtol <= 0.1:
        raise ValueError(f"rtol must be from 1e-13 to 0.1, not {rtol}")
    arrays = [*p.parameters.values(), *r.parameters.values(), order]
    if any(map(is_container, arrays)) and isinstance(p, Member) and isinstance(r, Member):
        compute = partial(_on_arrays, p, r, rtol, dps, full_output)
        if not full_output and out is None and dps is None:
            return keeping_type(lambda *blocks: compute(*blocks).value, arrays)
        found = compute(*(np.asarray(array, float) for array in aligned(arrays)))
    else:
        found = _compute(p, r, order, rtol, dps, full_output)
    if out is not None:
        np.copyto(out, found.value)
        found = found._replace(value=out)
    return found if full_output else found.value


def _on_arrays(
    p: Member, r: Member, rtol: float, dps: int | None, explain: bool, *arrays: Array
) -> Divergence:
    count = len(p.parameters)
    pair = p._with(list(arrays[:count])).check(), r._with(list(arrays[count:-1])).check()
    return _compute(*pair, arrays[-1], rtol, dps, explain)


def _compute(
    p: Distribution, r: Distribution, order: Any, rtol: float, dps: int | None, explain: bool
) -> Divergence:
    order = as_numbers(order, "the order")
    if order.ndim:
        order = np.where((order >= ORDER_RANGE[0]) & (order <= ORDER_RANGE[1]), order, np.nan)
    else:
        check_order(order := float(order))
    values = p._closed_form(r, order)
    if dps is None and not explain and values is not None and values.min(initial=0) >= 0:
        return Divergence(values[()], None, None)

    shape = np.broadcast_shapes(p.shape, r.shape, np.shape(order))
    values = np.full(shape, np.nan) if values is None else precise.refine(values, p, r, order)
    numerical = np.asarray(np.isnan(values) & ~(p._unknown() | r._unknown() | np.isnan(order)))
    if dps is not None:
        values, errors = _in_mpmath(p, r, order, values, numerical, dps)
    else:
        errors = np.where(values == np.inf, 0, values * _CLOSED_ERROR)
        if numerical.any():
            first, second = p._select(shape, numerical), r._select(shape, numerical)
            assert isinstance(first, Univariate)
            assert isinstance(second, Univariate)
            found = numeric.integrate(first, second, select(order, shape, numerical), rtol)
            values[numerical], errors[numerical] = found
    if not explain:
        return Divergence(values[()], None, None)
    methods = np.where(numerical, "summation" if p.discrete else "quadrature", "closed form")
    return Divergence(values[()], methods if shape else str(methods), errors[()])


def _in_mpmath(
    p: Any, r: Any, order: Any, rough: Array, numerical: Any, dps: int
) -> tuple[Any, Any]:
    from mpmath import mp

    _DIGITS.check(dps, "dps")
    shape = rough.shape
    values, errors = np.full(shape, mp.nan, object), np.full(shape, mp.nan, object)
    for index in np.ndindex(shape):
        one = p._select(shape, index), r._select(shape, index), float(select(order, shape, index))
        if numerical[index]:
            values[index], errors[index] = numeric.integrate_precisely(*one, int(dps))
        elif not np.isnan(rough[index]):
            value = values[index] = precise.closed_form(*one, int(dps))
            errors[index] = value / 10 ** int(dps) if mp.isfinite(value) else mp.zero
    return values, errors
