"""Differentiate the regression likelihoods, and print the kernels that row_kernels.h describes."""

from collections.abc import Sequence

from sympy import Expr, Symbol

from symdiv.symbolic.catalog.likelihoods import Likelihood, likelihoods, trials, y
from symdiv.symbolic.codegen.statements import Definitions, Scope, indent
from symdiv.symbolic.stabilise.program import node, walk
from symdiv.symbolic.stabilise.smooth import SmoothLowering

_HEADER = "KERNEL void @(const double **in, double **out, size_t n) {"


def _terms(likelihood: Likelihood) -> list[Expr]:
    predictors = likelihood.predictors
    slopes = [likelihood.varying.diff(predictor) for predictor in predictors]
    curves = [-slope.diff(other) for j, slope in enumerate(slopes) for other in predictors[: j + 1]]
    return [likelihood.varying, *slopes, *curves]


def _print_kernel(
    definitions: Definitions, name: str, inputs: Sequence[Symbol], outputs: Sequence[Expr]
) -> str:
    nodes = {symbol: node("input", data=k) for k, symbol in enumerate(inputs)}
    values = list(map(SmoothLowering(nodes), outputs))
    used = set(walk(values))
    loop = Scope(definitions, {step: str(symbol) for symbol, step in nodes.items()})
    for k, (symbol, step) in enumerate(nodes.items()):
        if step in used:
            loop.lines.append(f"const vd {symbol} = v_load(in[{k}] + i, n - i, 1);")
    for k, value in enumerate(values):
        result = loop.evaluate(value)
        loop.lines.append(f"v_store(out[{k}] + i, n - i, {result});")
    body = ["for (size_t i = 0; i < n; i += LANES) {", *indent(loop.lines), "}"]
    return definitions.name(name, "\n".join([_HEADER, *indent(body), "}"]))


def files() -> dict[str, str]:
    """Return likelihoods.h."""
    definitions, entries = Definitions(), []
    for name, likelihood in likelihoods().items():
        prefix, inputs = name.replace("-", "_"), (y, *likelihood.predictors, trials)
        terms = _print_kernel(definitions, f"{prefix}_terms", inputs, _terms(likelihood))
        constant = _print_kernel(definitions, f"{prefix}_constant", inputs, [likelihood.constant])
        entries.append(f'{{"{name}", {len(likelihood.predictors)}, {terms}, {constant}}},')
    includes = ['#include "../elementary.h"', '#include "../row_kernels.h"']
    table = ["const row_kernels VARIANT[] = {", *indent([*entries, "{NULL},"]), "};"]
    return {
        "csrc/generated/likelihoods.h": "\n".join([*includes, "", str(definitions), "", *table])
    }
