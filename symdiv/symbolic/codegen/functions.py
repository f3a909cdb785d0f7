"""Print the C functions whose signatures kernel.h gives."""

from collections.abc import Mapping, Sequence

from symdiv.symbolic.codegen.statements import Definitions, Scope, indent, literal
from symdiv.symbolic.stabilise.interval import LOWER, UPPER
from symdiv.symbolic.stabilise.program import (
    SHAPE,
    THETA,
    KLProgram,
    Node,
    OrderRange,
    Piece,
    node,
    walk,
)

_DIVERGENCE = "KERNEL void @(const double **in, double order, double *out, size_t n) {"
_INTERVAL = """KERNEL void @(const double *lower, const double *upper, double **out, size_t n,
    const double *shape) {"""


def print_includes(folder: str = "") -> str:
    """Include the headers that kernels need."""
    headers = ("double_double.h", "elementary.h", "kernel.h")
    return "\n".join(f'#include "{folder}{header}"' for header in headers)


def print_exports(definitions: Definitions, exports: Mapping[str, str]) -> str:
    """Print a library that exports a pointer ``export_<key>`` to each named kernel."""
    pointers = [f"void *const export_{key} = (void *){name};" for key, name in exports.items()]
    return "\n".join([print_includes(), "", str(definitions), "", *pointers, ""])


def _loop(step: str, body: Scope) -> list[str]:
    return [f"for (size_t i = 0; i < n; i += {step}) {{", *indent(body.lines), "}"]


def print_function(definitions: Definitions, name: str, header: str, body: Sequence[str]) -> str:
    """Define a function, and return its name."""
    return definitions.name(name, "\n".join([header, *indent(body), "}"]))


def _body(definitions: Definitions, pieces: Sequence[Piece]) -> list[str]:
    """Print the body of a kernel of one parameter.

    What depends on the order alone is computed before the loop, and a piece is skipped when no
    lane needs it. NaN satisfies no mask, and so passes through.
    """
    outer = Scope(definitions, {})
    roots = [root for piece in pieces for root in (piece.mask, piece.value) if root]
    for step in walk(roots):
        if step.uniform:
            outer.evaluate(step)

    loop = outer.inner({THETA: "theta[k]"})
    loop.lines += [
        "vd theta[GROUP], result[GROUP];",
        "load_group(theta, values + i, n - i);",
        "EACH result[k] = theta[k];",
    ]
    for piece in pieces:
        loop.lines.append(f"/* {piece.reason} */")
        if piece.mask is None:
            loop.lines.append(f"EACH result[k] = {loop.evaluate(piece.value)};")
            continue
        mask = loop.evaluate(piece.mask)
        branch = loop.inner()
        value = branch.evaluate(piece.value)
        if piece is not pieces[0]:  # whose other lanes are NaN, or belong to later pieces
            value = f"v_select({mask}, {value}, result[k])"
        branch.lines.append(f"EACH result[k] = {value};")
        loop.lines += [
            f"if (any_in_group({mask.removesuffix('[k]')})) {{",
            *indent(branch.lines),
            "}",
        ]
    loop.lines.append("store_group(out + i, n - i, result);")

    return ["const double *values = in[0];", *outer.lines, *_loop("GROUP * LANES", loop)]


def print_kl(definitions: Definitions, name: str, program: KLProgram) -> str:
    """Define a Kullback-Leibler kernel, and return its name."""
    body = _body(definitions, program.portable)
    if program.tabulated != program.portable:
        body = [
            "#ifdef HAS_LOOKUP",
            *_body(definitions, program.tabulated),
            "#else",
            *body,
            "#endif",
        ]
    return print_function(definitions, name, _DIVERGENCE, body)


def print_renyi(definitions: Definitions, name: str, kl: str, ranges: Sequence[OrderRange]) -> str:
    """Define a kernel that hands each order to the kernel of its range, and order 1 to `kl`."""
    body = [f"if (order == 1.0) {kl}(in, order, out, n);"]
    for span in ranges:
        kernel = print_function(
            definitions, f"{name}_", _DIVERGENCE, _body(definitions, span.pieces)
        )
        test = f"order {'==' if span.low == span.high else '<='} {literal(span.high)}"
        body.append(f"else if ({test}) {kernel}(in, order, out, n);")
    return print_function(definitions, name, _DIVERGENCE, body)


def print_map(definitions: Definitions, name: str, value: Node, inputs: int) -> str:
    """Define a kernel that evaluates one node of several inputs, and return its name."""
    used = [k for k in range(inputs) if node("input", data=k) in set(walk([value]))]
    loop = Scope(definitions, {node("input", data=k): f"a{k}" for k in used})
    loop.lines += [f"const vd a{k} = v_load(in[{k}] + i, n - i, 1);" for k in used]
    loop.lines.append(f"v_store(out + i, n - i, {loop.evaluate(value)});")
    return print_function(definitions, name, _DIVERGENCE, _loop("LANES", loop))


def print_interval(definitions: Definitions, name: str, terms: Sequence[Node]) -> str:
    """Define an interval kernel, and return its name."""
    outer = Scope(definitions, {SHAPE: "v_set(shape[0])"})
    for step in walk(terms):
        if step.uniform:
            outer.evaluate(step)
    loop = outer.inner({LOWER: "a", UPPER: "b"}, grouped=False)
    loop.lines.append("const vd a = v_load(lower + i, n - i, 0), b = v_load(upper + i, n - i, 1);")
    values = list(map(loop.evaluate, terms))
    loop.lines += [f"v_store(out[{k}] + i, n - i, {value});" for k, value in enumerate(values)]
    return print_function(definitions, name, _INTERVAL, [*outer.lines, *_loop("LANES", loop)])
