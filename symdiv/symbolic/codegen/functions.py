"""Print the C functions whose signatures kernel.h gives."""

from collections.abc import Sequence

from symdiv.symbolic.codegen.statements import Definitions, Scope, indent, literal
from symdiv.symbolic.stabilise.interval import LOWER, UPPER
from symdiv.symbolic.stabilise.program import THETA, Node, OrderRange, Piece, walk

_DIVERGENCE = "KERNEL void @(const double **in, double order, double *out, size_t n) {"
_INTERVAL = (
    "KERNEL void @(const double *lower, const double *upper, double **out, size_t n) {"
)
_LOOP = "for (size_t i = 0; i < n; i += LANES) {"


def _function(definitions: Definitions, name: str, header: str, body: Sequence[str]) -> str:
    return definitions.name(name, "\n".join([header, *indent(body), "}"]))


def print_pieces(definitions: Definitions, name: str, pieces: Sequence[Piece]) -> str:
    """Define a kernel of one parameter, and return its name.

    What depends on the order alone is computed before the loop, and a piece is skipped when no
    lane needs it. NaN satisfies no mask, and so passes through.
    """
    outer = Scope(definitions, {})
    roots = [root for piece in pieces for root in (piece.mask, piece.value) if root]
    for step in walk(roots):
        if step.uniform:
            outer.evaluate(step)

    loop = outer.inner({THETA: "theta"})
    loop.lines += ["const vd theta = v_load(values + i, n - i, NAN);", "vd result = theta;"]
    for piece in pieces:
        loop.lines.append(f"/* {piece.reason} */")
        if piece.mask is None:
            loop.lines.append(f"result = {loop.evaluate(piece.value)};")
            continue
        mask = loop.evaluate(piece.mask)
        branch = loop.inner()
        branch.lines.append(f"result = v_select({mask}, {branch.evaluate(piece.value)}, result);")
        loop.lines += [f"if (v_any({mask})) {{", *indent(branch.lines), "}"]
    loop.lines.append("v_store(out + i, n - i, result);")

    body = ["const double *values = in[0];", *outer.lines, _LOOP, *indent(loop.lines), "}"]
    return _function(definitions, name, _DIVERGENCE, body)


def print_renyi(definitions: Definitions, name: str, kl: str, ranges: Sequence[OrderRange]) -> str:
    """Define a kernel that hands each order to the kernel of its range, and order 1 to `kl`."""
    body = [f"if (order == 1.0) {kl}(in, order, out, n);"]
    for span in ranges:
        kernel = print_pieces(definitions, f"{name}_", span.pieces)
        test = f"order {'==' if span.low == span.high else '<='} {literal(span.high)}"
        body.append(f"else if ({test}) {kernel}(in, order, out, n);")
    return _function(definitions, name, _DIVERGENCE, body)


def print_interval(definitions: Definitions, name: str, terms: Sequence[Node]) -> str:
    """Define an interval kernel, and return its name."""
    loop = Scope(definitions, {LOWER: "a", UPPER: "b"})
    loop.lines.append("const vd a = v_load(lower + i, n - i, 0), b = v_load(upper + i, n - i, 1);")
    values = list(map(loop.evaluate, terms))
    loop.lines += [f"v_store(out[{k}] + i, n - i, {value});" for k, value in enumerate(values)]
    return _function(definitions, name, _INTERVAL, [_LOOP, *indent(loop.lines), "}"])
