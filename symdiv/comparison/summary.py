"""Say in words what a comparison found."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from symdiv.comparison.result import Comparison
    from symdiv.comparison.table import ComparisonTable


def describe(pair: Comparison) -> str:
    """Answer the two questions, apart."""
    reference, fitted = pair.names
    title = f"{reference} (the reference) against {fitted}, on {_units(pair)}"
    sections = [
        [title, *pair.notes],
        ["How different are the models?", *_difference(pair)],
        ["Which fits better?", pair.verdict, *_evidence(pair)],
    ]
    return "\n\n".join("\n  ".join(lines) for lines in sections)


def describe_table(result: ComparisonTable) -> str:
    """Give each model's verdict against the reference."""
    pairs, table = result.comparisons, result.table
    notes = dict.fromkeys(note for pair in pairs for note in pair.notes)
    lines = [f"{len(table)} models on {_units(pairs[0])}; the reference is {pairs[0].names[0]}"]
    lines += [*notes, *(f"Against {pair.names[1]}: {pair.verdict}" for pair in pairs)]
    if table["aic"].notna().all():
        aic, bic = (table["model"][table[name].idxmin()] for name in ("aic", "bic"))
        lines.append(f"{_choice(aic, bic)}.")
    return "\n  ".join(lines)


def _units(pair: Comparison) -> str:
    return f"{pair.nobs:,.10g} independent units"


def _amount(value: float) -> str:
    return f"{value:.2f}" if abs(value) >= 1 else f"{round(value, 9) + 0:.3g}"


def _difference(pair: Comparison) -> list[str]:
    if not pair.kl_method:
        return ["Unknown: the divergence needs both fitted laws, not only log-likelihoods."]
    how = f"standard error {pair.kl_se:.2g}" if pair.kl_se else "exact"
    lines = [
        f"The difference is {pair.jeffreys} on Jeffreys' scale.",
        f"Divergence {_amount(pair.kl)} nats over the whole sample ({pair.kl_method}, {how})",
    ]
    low, high = pair.kl_interval
    count, failed = len(pair.bootstrap), np.isnan(pair.bootstrap).sum()
    resamples = f"{count} resamples" + (
        f", of which {failed} could not be fitted" if failed else ""
    )
    if not math.isnan(low):
        level = f"{100 * pair.level:g}%"
        lines.append(f"{level} bootstrap interval {_amount(low)} to {_amount(high)} ({resamples})")
    elif count:
        lines.append(f"No bootstrap interval ({resamples})")
    return lines


def _evidence(pair: Comparison) -> list[str]:
    lines = [f"Log-likelihood ratio {_amount(pair.log_ratio)}"]
    if not math.isnan(sum(pair.nparams)):
        lines.append("Parameters {:g} against {:g}".format(*pair.nparams))
        lines[-1] += ", AIC {:.2f} against {:.2f}".format(*pair.aic)
        lines[-1] += ", BIC {:.2f} against {:.2f}".format(*pair.bic)
    if spread := pair.pseudoclass:
        lines.append(
            f"Given pseudoclasses the ratio is {_amount(spread.mean)}, with a standard deviation"
            f" of {_amount(spread.sd)} over {len(pair.pseudoclass_draws)} draws"
        )
    if pair.nested:
        lines.append("The models are nested, so Vuong's and Clarke's p-values do not apply.")
    elif pair.relation == "unknown":
        lines.append("The tests assume that neither model contains the other.")
    return lines


def verdict(pair: Comparison) -> str:
    """Say which model fits better, by the test that suits the pair."""
    if pair.same_fit:
        return "Neither: the two fits are the same."
    if pair.relation == "equivalent":
        return "Neither: these are two fits of one model."
    if math.isinf(pair.log_ratio):
        better, worse = _ordered(pair, pair.log_ratio)
        return f"{better} fits better: some of the data are impossible under {worse}."
    if pair.nested:
        return _nested_verdict(pair)
    if (p := pair.distinguishability.pvalue) >= 1 - pair.level:
        return f"The data cannot tell the models apart (distinguishability test, {_p(p)})."
    z, p = pair.vuong if math.isnan(sum(pair.nparams)) else pair.vuong_aic
    if math.isnan(p):
        return "There is no test, since the ratio is the same for every unit."
    corrected = abs(pair.nparams[0] - pair.nparams[1]) > 0
    test = f"Vuong's test{', AIC-corrected' * corrected}, {_p(p)}"
    if p >= 1 - pair.level:
        return f"Neither fits clearly better ({test})."
    return f"{_ordered(pair, z)[0]} fits better ({test})."


def _nested_verdict(pair: Comparison) -> str:
    large, small = _ordered(pair, 1 if pair.relation.startswith("fitted") else -1)
    p = pair.likelihood_ratio.pvalue
    if math.isnan(p):
        aic, bic = (_ordered(pair, second - first)[0] for first, second in (pair.aic, pair.bic))
        return f"{_choice(aic, bic)} ({large} contains {small}, with no standard test)."
    fits = "fits better than" if p < 1 - pair.level else "does not fit clearly better than"
    return f"{large} {fits} {small}, which it contains (likelihood ratio test, {_p(p)})."


def _choice(aic: str, bic: str) -> str:
    return f"AIC and BIC prefer {aic}" if aic == bic else f"AIC prefers {aic}, and BIC {bic}"


def _ordered(pair: Comparison, lead: float) -> tuple[str, str]:
    """Return the names with the reference's first if it leads."""
    return pair.names if lead > 0 else pair.names[::-1]


def _p(value: float) -> str:
    return f"p = {value:.2g}" if value > 1e-300 else "p < 1e-300"
