"""Random pairs from each family in the catalog, and their divergences in mpmath."""

import numpy as np
from scipy.special import expit

import symdiv as sd
from symdiv.divergence.pairs import precise
from symdiv.divergence.pairs.generated.forms import FORMS

PUBLIC = [form for form in FORMS if not form.name.startswith("_")]
# For each region, the spread of the logarithms of the parameters, and of the steps between members.
REGIONS = {
    "usual": (0.7, (-0.5, 0)),
    "close": (1.5, (-3, 0)),
    "nearly equal": (1.5, (-16, -2)),
    "large and small": (10, (-12, 1)),
    "extreme": (60, (-16, 2)),
}


def label(form):
    return f"{form.name}({', '.join(form.domains)})"


def _value(key, domain, t, sign):
    """Map the real line onto a parameter's domain."""
    if domain.whole:
        return np.ceil(4 * np.exp(t.clip(max=30)))
    if domain.high == 1:
        return expit(t.clip(-600, 36))
    size = np.exp(t.clip(-600, 600))
    if key in ("low", "high"):
        return size if key == "high" else -size
    return size if domain.low == 0 else sign * size


def random_pairs(form, region, count, seed=0):
    """Return two arrays of members. Each parameter is the same in half of the pairs."""
    rng = np.random.default_rng([seed, form.row])
    spread, steps = REGIONS[region]
    first, second = {}, {}
    changed = rng.integers(len(form.domains), size=count)
    for k, (key, domain) in enumerate(form.domains.items()):
        t, sign = spread * rng.normal(size=count), rng.choice([-1, 1], count)
        step = rng.normal(size=count) * 10 ** rng.uniform(*steps, count)
        step *= (changed == k) | (rng.random(count) < 0.4)
        first[key] = _value(key, domain, t, sign)
        second[key] = _value(key, domain, t + step, sign)
    return sd.distribution(form.name, **first), sd.distribution(form.name, **second)


def exact_values(first, second, order):
    """Return the closed forms to 20 digits, NaN for a pair that has none."""
    pairs = range(first.shape[0])
    return np.array([precise.closed_form(first[k], second[k], order, 20) for k in pairs])


def relative_errors(found, exact):
    """Return the errors, counting a value below the normal doubles as that small."""
    rounded = exact.astype(float)
    same = (found == rounded) & np.isinf(found) | np.isnan(found) & np.isnan(rounded)
    pairs = zip(found, exact, same, strict=True)
    return np.array([0 if ok else abs(a - b) / max(b, 2.3e-308) for a, b, ok in pairs], float)
