"""Save one build's answers, or compare another build's with them: ``save|compare FILE``."""

import platform
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

import symdiv as sd

SURVIVAL = "Surv(time, status == 2) ~ age + edema + log(bili)"


def answers() -> Iterator[tuple[str, ArrayLike, float]]:
    """Yield a name, values and a relative tolerance, for every kernel and every fitter."""
    # Built with exact operations, so that all platforms have the same arguments.
    rng = np.random.default_rng(0)
    pool = np.ldexp(rng.integers(-(2**20), 2**21, 4000), rng.integers(-32, -14, 4000))
    pool[:8] = 0, 1, -1, np.inf, -np.inf, np.nan, 1e-300, 1e300
    arguments = [rng.permutation(pool) for _ in range(sd.kernels.MAX_PARAMETERS + 1)]
    for name, ufunc in sorted(vars(sd.kernels).items()):
        if isinstance(ufunc, np.ufunc):
            yield name, ufunc(*arguments[: ufunc.nin]), 1e-12

    pbc = sd.datasets.load_pbc()
    links = ("po", "ph", "reversed-ph", "probit", "laplace")
    for link, method in [*((link, "mle") for link in links), ("po", "partial"), ("ph", "partial")]:
        fit = sd.fit_survival(SURVIVAL, pbc, link, method)
        yield f"{link} by {method}", [fit.loglik, *fit.coef, *fit.se], 1e-7
    yield "rank", sd.rank(SURVIVAL, pbc).table["information"], 1e-7


def main(action: str, path: str) -> None:
    """Save or compare."""
    found = list(answers())
    if action == "save":
        np.savez(path, **{name: values for name, values, _ in found})
        return
    with np.load(path) as expected:
        assert list(expected) == [name for name, _, _ in found]
        for name, values, tolerance in found:
            np.testing.assert_allclose(values, expected[name], tolerance, 1e-300, err_msg=name)
    print(f"{len(found)} sets of answers agree: {platform.machine()}, {sd.kernels.ACTIVE.name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
