"""Print a patch as the functions that integrand.h describes."""

from collections.abc import Iterable, Sequence

from symdiv.symbolic.catalog.entries import Patch, shape, z
from symdiv.symbolic.codegen.functions import print_function
from symdiv.symbolic.codegen.statements import MASKS, Definitions, Scope, indent
from symdiv.symbolic.stabilise.lowering import Lowering
from symdiv.symbolic.stabilise.program import SHAPE, Node, node, walk

_ENTER = "KERNEL int @(double *at, double *points) {"
_LOGS = "KERNEL void @(const double *at, const double *x, double *out) {"
_SIZE = node("size")
_SLOTS, _POINTS = 64, 8  # as in integrand.h


def print_patch(definitions: Definitions, name: str, patch: Patch) -> str:
    """Define a patch's functions, and return its row of the table.

    There is a stage for each axis and one for the logs. Each value is computed in the first stage
    that can, and waits in `at` for the later ones.
    """
    variables = [node("input", data=k) for k in range(len(patch.axes))]
    symbols = {axis[0]: variable for axis, variable in zip(patch.axes, variables, strict=True)}
    lower = Lowering({z: _SIZE, shape: SHAPE, **symbols})
    results = [list(map(lower, axis[1:])) for axis in patch.axes]
    results.append(list(map(lower, (patch.log_first, patch.log_second, patch.log_ratio))))

    stages: dict[Node, int] = {}
    for step in walk(root for roots in results for root in roots):
        own = step.data + 1 if step.op == "input" else 0
        stages[step] = max([own, *(stages[arg] for arg in step.args)])

    slots = {_SIZE: 0, SHAPE: 1, variables[0]: 2}
    names: list[str] = []
    for stage in reversed(range(len(results))):
        kept = [step for step, slot in slots.items() if slot > 2 and stages[step] == stage]
        for step in _inherited([*results[stage], *kept], stages, stage):
            slots.setdefault(step, len(slots))
        known = {n: f"v_set(at[{k}])" for n, k in slots.items() if k <= 2 or stages[n] < stage}
        if stage == len(variables):
            body = _logs(Scope(definitions, {**known, variables[-1]: "t"}), results[stage])
            names.append(print_function(definitions, f"{name}_logs_", _LOGS, body))
        else:
            stores = {f"at[{slots[step]}]": step for step in kept}
            body = _enter(Scope(definitions, known), results[stage], stores)
            names.append(print_function(definitions, f"{name}_axis_", _ENTER, body))
    logs, *enters = names
    assert len(slots) <= _SLOTS
    assert all(len(points) <= _POINTS for points in results)
    return f"{{{{{', '.join(reversed(enters))}}}, {logs}}}"


def _inherited(roots: Iterable[Node], stages: dict[Node, int], stage: int) -> list[Node]:
    """Return the numbers that earlier stages must leave for these roots."""
    found: dict[Node, None] = {}
    seen, pending = set(), list(roots)
    while pending:
        step = pending.pop()
        if step in seen or step.op == "constant":
            continue
        seen.add(step)
        if stages[step] < stage and step.op not in MASKS:
            found[step] = None
        else:
            pending += step.args
    return list(found)


def _enter(scope: Scope, points: Sequence[Node], stores: dict[str, Node]) -> list[str]:
    stores = stores | {f"points[{k}]": point for k, point in enumerate(points)}
    lines = [f"{place} = {scope.evaluate(value)}[0];" for place, value in stores.items()]
    return [*scope.lines, *lines, f"return {len(points)};"]


def _logs(scope: Scope, logs: Sequence[Node]) -> list[str]:
    scope.lines.append("const vd t = v_load(x + i, LANES, 0);")
    values = list(map(scope.evaluate, logs))
    scope.lines += [f"v_store(out + {k} * NODES + i, LANES, {v});" for k, v in enumerate(values)]
    return ["for (size_t i = 0; i < NODES; i += LANES) {", *indent(scope.lines), "}"]
