"""The documentation's results and errata pages, written from the claims and their findings."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

from symdiv.proofs.contents import Part, parts
from symdiv.proofs.logic import Claim, Finding
from symdiv.proofs.report import LABELS

Findings = Mapping[str, Finding]

BANNER = "<!-- Generated from symdiv/proofs by `python -m symdiv.proofs docs`. Do not edit. -->"

RESULTS = """\
# Results

These are the claims of the two papers behind symdiv, and some new results. `symdiv verify` checks
them all, and `symdiv verify NAME --format json` shows the steps of one. Claims that a paper has
wrong are on the [errata](errata.md) page.

- **Proved symbolically.** Each step is an identity, an inequality or an exact count, established
  for all values of its symbols. Closed forms and symmetry verdicts come from `symdiv.symbolic`.
- **Checked numerically only.** At least one step compares numbers. This is evidence, not proof.
- **Refuted.** A witness contradicts it: exactly, by intervals that do not meet, or by a gap over
  1000 times the estimated error.

The machine checks the steps; the argument that joins them is the text of each claim. It takes
for granted the rules of integration (change of variables, linearity, differentiation under the
integral) and a few standard integrals, such as the normal moments. A step marked *spot check* is
not part of the proof. Each claim lists the values that it asserts; the tests change each of them,
and see the claim refuted.

K(f1:f2) is the Kullback-Leibler divergence, and M(s) = ∫ f1^s f2^(1-s). The Rényi divergence is
K_q(f1:f2) = log M(q)/(q - 1), so it is symmetric exactly when M(q) = M(1-q). Parameters and
equation numbers are those of the papers."""

ERRATA = """\
# Errata

Each entry says what is right, then refutes the printed form and checks the corrected one by the
same steps. A witness gives the two sides of the step that fails. The [results](results.md) page
explains the labels and the notation. Typos and faults of wording have nothing to check, and are
listed after each paper's entries."""


def _text(prose: str) -> str:
    """Escape the star in g* and E*, which Markdown would take for emphasis."""
    return prose.replace("*", r"\*")


def _value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_value, value))
    if isinstance(value, sp.Basic):
        return f"$`{sp.latex(value)}`$"
    return f"`{value}`"


def _asserted(claim: Claim, key: str, findings: Findings) -> str:
    """Return the list item for one asserted value, with the witness against its printed form."""
    item = f"- {key.replace('_', ' ').capitalize()}: {_value(claim.asserted[key])}"
    for form in claim.printed_forms():
        finding = findings[form.name]
        if form.misprint == key and finding.failure:
            witness = f"“{_text(finding.failure.says)}”: `{finding.failure.evidence}`"
            item += f"\n  - Printed: {_value(form.asserted[key])}"
            item += f"\n  - That is {LABELS[finding.outcome]} at the step {witness}"
    return item


def _entry(claim: Claim, findings: Findings) -> Iterator[str]:
    """Yield the paragraphs about one claim."""
    finding = findings[claim.name]
    source = claim.check.__module__.replace(".", "/")
    yield f"#### `{claim.name}`"
    yield f"**{_text(claim.summary)}**\n{_text(claim.statement)}".strip()
    yield f"{claim.where} · {LABELS[finding.outcome]} · [source](../{source}.py)"
    yield "\n".join(_asserted(claim, key, findings) for key in claim.asserted)
    yield "\n".join(
        f"{number}. {_text(step.says)}." + ("" if step.essential else " *Spot check.*")
        for number, step in enumerate(finding.steps, 1)
    )


def _results(part: Part, findings: Findings) -> Iterator[str]:
    for chapter in part.chapters:
        yield f"### {chapter.title}"
        if corrections := [claim for claim in chapter.claims if claim.misprints]:
            yield "\n".join(
                f"- {_text(claim.summary)} ({LABELS[findings[claim.name].outcome].capitalize()};"
                f" [erratum](errata.md#{claim.name}).)"
                for claim in corrections
            )
        for claim in chapter.claims:
            if not claim.misprints:
                yield from _entry(claim, findings)


def _errata(part: Part, findings: Findings) -> Iterator[str]:
    for chapter in part.chapters:
        if corrections := [claim for claim in chapter.claims if claim.misprints]:
            yield f"### {chapter.title}"
            for claim in corrections:
                yield from _entry(claim, findings)
    if part.slips:
        yield "### Typos and wording"
        rows = [("Where", "Printed", "Should be"), ("---",) * 3, *part.slips]
        yield "\n".join(f"| {_text(' | '.join(row))} |" for row in rows)


def render(findings: Findings) -> dict[str, str]:
    """Return the text of each page by its file name, given each claim's finding by its name."""
    pages = {}
    for name, opening, body in ("results.md", RESULTS, _results), ("errata.md", ERRATA, _errata):
        paragraphs = [BANNER, opening]
        for part in parts():
            if section := list(body(part, findings)):
                paragraphs += [f"## {part.title}", *section]
        pages[name] = "\n\n".join(paragraphs) + "\n"
    return pages
