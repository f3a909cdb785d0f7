"""Each link's divergences as a textbook gives them, in mpmath and with no use of the generator."""

from mpmath import cosh, coth, exp, inf, log, log10, mp, mpf, sinh, tanh


def _hazards(s, theta):
    denominator = 1 - s + s * exp(theta)
    return s * theta - log(denominator) if denominator > 0 else inf


def _odds(s, theta):
    numerator = theta / 2 if s == 0.5 else sinh((s - 0.5) * theta) / (2 * s - 1)
    return log(numerator / sinh(theta / 2))


def _laplace(s, theta):
    t = abs(theta)
    if s == 0.5:
        return log(1 + t / 2) - t / 2
    return log((s * exp((s - 1) * t) + (s - 1) * exp(-s * t)) / (2 * s - 1))


# K(f_θ : f_0), and log M(s). For all of these, swapping the two laws turns θ into -θ.
FORMS = {
    "po": (lambda t: t * coth(t / 2) - 2, _odds),
    "ph": (lambda t: t + exp(-t) - 1, _hazards),
    "reversed-ph": (lambda t: exp(t) - t - 1, lambda s, t: _hazards(s, -t)),
    "probit": (lambda t: t**2 / 2, lambda s, t: s * (s - 1) * t**2 / 2),
    "laplace": (lambda t: abs(t) + exp(-abs(t)) - 1, _laplace),
    "change-point": (
        lambda t: t * tanh(t / 2),
        lambda s, t: log(cosh((s - 0.5) * t) / cosh(t / 2)),
    ),
}

# Links whose Rényi divergence is not elementary.
KL_ALONE = {"cauchy": lambda t: log(1 + t**2 / 4), "hypsecant": lambda t: 2 * log(cosh(t / 2))}


def divergence(name, theta, order=1, reverse=False):
    """Return the Rényi divergence, with enough digits to survive the formula's cancellation."""
    kl, log_moment = FORMS.get(name) or (KL_ALONE[name], None)
    lost = max(0, -2 * log10(abs(theta))) + abs(log10(order))
    with mp.workdps(int(60 + lost)):
        theta, order = mpf(-theta if reverse else theta), mpf(order)
        return kl(theta) if order == 1 else log_moment(order, theta) / (order - 1)


def condition(name, theta, order, reverse=False):
    """Return the relative change in the divergence over the relative change in θ."""
    with mp.workdps(60):
        step = mpf(10) ** -25
        here = divergence(name, theta, order, reverse)
        return float(abs(1 - divergence(name, theta * (1 - step), order, reverse) / here) / step)
