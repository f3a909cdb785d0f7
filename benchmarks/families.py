"""Divergences of parametric families against PyTorch, and numeric pairs against SciPy."""

import numpy as np
import torch
from scipy import integrate, stats
from timing import contest, print_rows
from torch import distributions as peers

import symdiv as sd

SIZE = 10**6
rng = np.random.default_rng(1)


def real(*shape):
    return rng.normal(size=(SIZE, *shape))


def positive(*shape):
    return np.exp(real(*shape))


def chance():
    return rng.uniform(0.01, 0.99, SIZE)


def simplex():
    return rng.dirichlet(np.ones(5), SIZE)


def covariance():
    root = real(3, 6)
    return root @ root.mT


def shared(value):
    return lambda: np.full(SIZE, value)


# Each family's class in PyTorch, and its parameters in PyTorch's order.
FAMILIES = {
    "normal": (peers.Normal, {"loc": real, "scale": positive}),
    "lognormal": (peers.LogNormal, {"mu": real, "sigma": positive}),
    "half-normal": (peers.HalfNormal, {"scale": positive}),
    "exponential": (peers.Exponential, {"rate": positive}),
    "gamma": (peers.Gamma, {"shape": positive, "rate": positive}),
    "inverse-gamma": (peers.InverseGamma, {"shape": positive, "scale": positive}),
    "chi-squared": (peers.Chi2, {"df": positive}),
    "beta": (peers.Beta, {"a": positive, "b": positive}),
    "laplace": (peers.Laplace, {"loc": real, "scale": positive}),
    "cauchy": (peers.Cauchy, {"loc": real, "scale": positive}),
    "gumbel": (peers.Gumbel, {"loc": real, "scale": lambda: 1 + chance()}),
    "pareto": (peers.Pareto, {"scale": positive, "shape": positive}),
    "uniform": (peers.Uniform, {"low": lambda: -positive(), "high": positive}),
    "bernoulli": (peers.Bernoulli, {"p": chance}),
    "binomial": (peers.Binomial, {"trials": shared(20.0), "p": chance}),
    "geometric": (peers.Geometric, {"p": chance}),
    "poisson": (peers.Poisson, {"mean": positive}),
    "categorical": (peers.Categorical, {"p": simplex}),
    "dirichlet": (peers.Dirichlet, {"alpha": lambda: positive(5)}),
    "multivariate-normal": (peers.MultivariateNormal, {"mean": lambda: real(3), "cov": covariance}),
}


def closed_form(name):
    """Both sides start from arrays. PyTorch does not check its parameters; symdiv does."""
    peer, makers = FAMILIES[name]
    sides = [{key: make() for key, make in makers.items()} for _ in range(2)]
    tensors = [[torch.from_numpy(array) for array in side.values()] for side in sides]

    def ours():
        return sd.kl(*(sd.distribution(name, **side) for side in sides))

    def theirs():
        return peers.kl_divergence(*(peer(*side, validate_args=False) for side in tensors))

    np.testing.assert_allclose(ours(), theirs().numpy(), rtol=1e-6, atol=1e-8)
    return contest(f"KL, {name}", "10^6 pairs", ours, {"PyTorch": theirs}, rounds=3)


def numeric(task, p, r):
    def integrand(x):
        log_p = p.logpdf(x)
        return np.exp(log_p) * (log_p - r.logpdf(x))

    def theirs():
        return integrate.tanhsinh(integrand, *p.support(), rtol=1e-10).integral

    np.testing.assert_allclose(sd.kl(p, r), theirs(), rtol=1e-9)
    return contest(f"KL, {task}", "1 pair", lambda: sd.kl(p, r), {"tanhsinh": theirs})


def rows():
    yield from map(closed_form, FAMILIES)
    yield numeric("Student t", stats.t(3), stats.t(3, 1))
    yield numeric("gamma from lognormal", stats.gamma(2.5), stats.lognorm(0.8, scale=2))
    yield numeric("logistic from normal", stats.logistic(), stats.norm(0.5, 2))


if __name__ == "__main__":
    print_rows(rows())
