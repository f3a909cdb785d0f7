"""Derive the divergences of your own link or copula, and decide whether they are symmetric."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING, Any

from symdiv.cli.options import add_output_options
from symdiv.cli.writing import write_text

if TYPE_CHECKING:
    from symdiv.symbolic import ClosedForm, Definition, Solution, Verdict
    from symdiv.symbolic.results import Comparison


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "formula", help="G(u), g(x) or c(u, v), as in 'a*u/(1-(1-a)*u)'; ^ and ** are powers"
    )
    parser.add_argument(
        "--kind",
        choices=["survival", "location", "copula"],
        help="what the formula is (default: location if it has x, copula if it has v)",
    )
    parser.add_argument(
        "-p",
        "--parameter",
        action="append",
        default=[],
        metavar="NAME=INTERVAL",
        help="a parameter and its domain, as in 'a=(0,oo)' or 'r=[-1,1]'; repeat for each",
    )
    parser.add_argument("--order", help="one Rényi order, as in 0.3 or 1/2 (default: all orders)")
    parser.add_argument("--solve", metavar="NAME", help="find where this parameter gives symmetry")
    parser.add_argument("--latex", action="store_true", help="show the closed forms in LaTeX")
    parser.add_argument(
        "--time-limit",
        type=float,
        default=30,
        metavar="SECONDS",
        help="for each symbolic computation (default: %(default)s)",
    )
    add_output_options(parser, ("table", "json"))


def run(args: argparse.Namespace) -> int:
    """Print the definition's validity, closed forms and symmetry."""
    import sympy as sp

    from symdiv.symbolic import TimeLimitError

    try:
        definition = _definition(args)
        taken = {symbol.name for symbol in definition.parameters}
        order = args.order or sp.Symbol("order" if "q" in taken else "q")
        verdict = definition.symmetry(args.order)
        solutions = definition.symmetric_values(args.solve, args.order) if args.solve else ()
        validation = definition.validate()
        forms = {
            name + suffix: definition.derive(q, reverse)
            for name, q in (("kl", 1), ("renyi", order))
            for suffix, reverse in (("", False), ("_reverse", True))
        }
    except TimeLimitError as error:
        raise ValueError(f"{error}; raise --time-limit") from None

    if args.format == "json":
        report = {
            "definition": repr(definition),
            "validation": {"status": validation.status, "reason": validation.reason},
            **{name: _form_record(form) for name, form in forms.items()},
            "symmetry": _verdict_record(verdict),
            "solutions": [_solution_record(solution) for solution in solutions],
        }
        write_text(args, json.dumps(report, indent=2))
        return 0
    shown = [
        str(form).replace(str(form.expression), form.latex, 1) if args.latex else str(form)
        for form in forms.values()
    ]
    blocks = [f"{definition!r}\n  {validation}", *dict.fromkeys(shown), str(verdict)]
    if args.solve:
        blocks.append("\n  ".join(["symmetric at", *map(str, solutions or ["no value found"])]))
    write_text(args, "\n\n".join(blocks))
    return 0


def _definition(args: argparse.Namespace) -> Definition:
    import sympy as sp

    from symdiv.symbolic import Copula, LocationLink, SurvivalLink, parsing
    from symdiv.symbolic.timelimit import run_limited

    limit = args.time_limit
    if not limit > 0:
        raise ValueError(f"--time-limit must be a positive number of seconds, not {limit:g}")
    # Even building an expression evaluates it, which can take for ever.
    formula = run_limited(limit, parsing.parse_formula, args.formula)
    domains = dict(run_limited(limit, parsing.parse_domain, text) for text in args.parameter)
    if len(domains) < len(args.parameter):
        raise ValueError("a parameter was given more than one domain")
    u, v, x = sp.symbols("u v x", real=True)
    variables = formula.free_symbols - set(domains)
    kind = args.kind or ("location" if x in variables else "copula" if v in variables else None)
    if kind == "location":
        return LocationLink(formula, x, domains, time_limit=limit)
    if kind == "copula":
        return Copula(formula, u, v, domains, time_limit=limit)
    return SurvivalLink(formula, u, domains, time_limit=limit)


def _form_record(form: ClosedForm) -> dict[str, Any]:
    return {
        "closed": form.closed,
        "expression": str(form.expression),
        "latex": form.latex,
        "finite": None if form.finite is None else str(form.finite),
        "methods": form.methods,
        "checks": form.checks,
        "reason": form.reason,
    }


def _verdict_record(verdict: Verdict) -> dict[str, Any]:
    return {
        "status": verdict.status,
        "order": None if verdict.order is None else str(verdict.order),
        "reason": verdict.reason,
        "steps": [str(step) for step in verdict.steps],
        "witness": verdict.witness and _comparison_record(verdict.witness),
        "evidence": [_comparison_record(comparison) for comparison in verdict.evidence],
    }


def _comparison_record(comparison: Comparison) -> dict[str, Any]:
    """Give numbers as strings, since JSON has no infinity."""
    return {
        "values": {str(symbol): str(value) for symbol, value in comparison.values},
        "order": str(comparison.order),
        "forward": str(comparison.forward.value),
        "reverse": str(comparison.reverse.value),
        "gap": str(comparison.gap),
        "error": str(comparison.error),
    }


def _solution_record(solution: Solution) -> dict[str, Any]:
    return {
        "parameter": str(solution.parameter),
        "value": str(solution.value),
        "proved": solution.verdict is not None,
        "error": solution.error,
        "at": {str(symbol): str(value) for symbol, value in solution.at},
    }
