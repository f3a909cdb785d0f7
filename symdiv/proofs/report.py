"""Findings as a table for the terminal, or as JSON."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from symdiv.proofs.logic import Finding, Outcome, Step

LABELS = {
    Outcome.PROVED: "proved symbolically",
    Outcome.REFUTED: "refuted",
    Outcome.NUMERIC: "checked numerically only",
    Outcome.UNDECIDED: "undecided",
}


def _remark(finding: Finding) -> str:
    """Return the claim's first line, or the evidence against it."""
    failure = finding.failure
    if failure is None:
        return finding.claim.summary
    return f"Fails at “{failure.says}”: {failure.evidence}"


def as_table(findings: Sequence[Finding]) -> str:
    """Format a row for each claim, then the totals and any surprises."""
    rows = [("CLAIM", "ESTABLISHED", "STATEMENT OR WITNESS")]
    rows += [(item.claim.name, LABELS[item.outcome], _remark(item)) for item in findings]
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    lines = [f"{name:{first}}  {label:{second}}  {remark}" for name, label, remark in rows]

    counts = Counter(finding.outcome for finding in findings)
    totals = ", ".join(f"{counts[key]} {label}" for key, label in LABELS.items() if counts[key])
    surprises = [
        f"SURPRISE: {item.claim.name} is {item.outcome}; expected {item.claim.expected}"
        for item in findings
        if item.surprise
    ]
    return "\n".join([*lines, "", f"{totals}.", *(surprises or ["No surprises."])])


def _step_record(step: Step) -> dict[str, Any]:
    # JSON has no infinity or NaN, which a failed quadrature can give as its error.
    finite = step.error is not None and math.isfinite(step.error)
    return asdict(step) | {"error": step.error if finite else None}


def as_json(findings: Sequence[Finding]) -> str:
    """Format a list with one object for each claim, which includes its steps."""
    records = [
        {
            "name": finding.claim.name,
            "source": finding.claim.check.__module__,
            "where": finding.claim.where,
            "summary": finding.claim.summary,
            "printed": finding.claim.misprint is not None,
            "asserted": {key: str(value) for key, value in finding.claim.asserted.items()},
            "expected": finding.claim.expected,
            "outcome": finding.outcome,
            "surprise": finding.surprise,
            "steps": [_step_record(step) for step in finding.steps],
        }
        for finding in findings
    ]
    return json.dumps(records, indent=2, allow_nan=False)
