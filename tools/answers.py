"""Save one build's answers, or compare another build's with them: ``save|compare FILE``."""

import platform
import sys
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

import symdiv as sd
from symdiv.divergence.pairs.forms import Form
from symdiv.divergence.pairs.generated.forms import FORMS

SURVIVAL = "Surv(time, status == 2) ~ age + edema + log(bili)"

#: A name, values and a relative tolerance.
Answers = Iterator[tuple[str, ArrayLike, float]]


def divergences() -> Answers:
    """Evaluate every kernel, and each way to a divergence that has none."""
    # Built with exact operations, so that all platforms have the same arguments.
    rng = np.random.default_rng(0)
    pool = np.ldexp(rng.integers(-(2**20), 2**21, 4000), rng.integers(-32, -14, 4000))
    pool[:8] = 0, 1, -1, np.inf, -np.inf, np.nan, 1e-300, 1e300
    arguments = [rng.permutation(pool) for _ in range(sd.kernels.MAX_PARAMETERS + 1)]
    for name, ufunc in sorted(vars(sd.kernels).items()):
        if isinstance(ufunc, np.ufunc):
            yield name, ufunc(*arguments[: ufunc.nin]), 1e-12

    def members(form: Form) -> sd.Distribution:
        steps = {key: rng.integers(1, 64, 50) for key in form.domains}
        scales = {key: 1 / 64 if domain.high == 1 else 1 for key, domain in form.domains.items()}
        scales["low"] = -1
        return sd.distribution(form.name, **{key: steps[key] * scales[key] for key in steps})

    public = {form.name: form for form in FORMS if not form.name.startswith("_")}
    unlike = [("zip", "negbin"), ("normal", "student-t"), ("gamma", "lognormal")]
    for first, second in [*zip(public, public, strict=True), *unlike]:
        p, r = members(public[first]), members(public[second])
        yield f"{first} : {second}", [sd.kl(p, r), sd.renyi(p, r, 0.25)], 1e-9
    for model in (sd.link("hypsecant"), sd.link("student-t", df=3), sd.copula("frank")):
        yield repr(model), model.renyi([-3, 0.125, 5], 0.25), 1e-9


def fits() -> Answers:
    """Run every compiled fitter."""
    pbc = sd.datasets.load_pbc()
    links = ("po", "ph", "reversed-ph", "probit", "laplace", "student-t(df=3)")
    found = {
        f"{link} by {method}": sd.fit_survival(SURVIVAL, pbc, link, method)
        for link, method in [*product(links, ["mle"]), ("po", "partial"), ("ph", "partial")]
    }
    found["intervals"] = sd.fit_survival("Surv(time, 2 * time, type='interval2') ~ age", pbc)
    pbc = pbc.assign(y=np.floor(pbc["bili"]), group=pbc["id"] // 4, wave=pbc["id"] % 4)
    for family in ("negbin", "zip", "hurdle-poisson"):
        found[family] = sd.fit("y ~ age", pbc, family)
    for family in ("student-t", "normal-mixture"):
        found[family] = sd.fit("albumin ~ age", pbc, family)
    found["mixed"] = sd.fit("y ~ age + (1 | group)", pbc, "poisson")
    for name, outcome, family in [("growth", "log(bili)", "normal"), ("counts", "y", "poisson")]:
        found[name] = sd.fit_trajectories(f"{outcome} ~ wave", pbc, "group", "wave", 2, family)
    for name, fit in found.items():
        yield name, [fit.loglik, *np.ravel(fit.coef), *np.ravel(fit.se)], 1e-6
    yield "rank", sd.rank(SURVIVAL, pbc).table["information"], 1e-6
    yield "screen", sd.screen(SURVIVAL, pbc).table["information"], 1e-6


def main(action: str, path: str) -> None:
    """Save or compare."""
    found = [*divergences(), *fits()]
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
