"""Floating-point programs: graphs of the exact operations that a kernel performs.

SymPy reorders sums and products at will, but rounding depends on their order. The error analysis
and the C printer therefore both read this form.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any


class NotStabilisedError(Exception):
    """No rule gives an accurate floating-point form of an expression."""


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. Build nodes with `node`, which makes equal operations the same object."""

    op: str
    args: tuple[Node, ...]
    data: Any
    uniform: (
        bool  #: whether it depends on the order and shape alone, so is the same for a whole array
    )

    def __reduce__(self) -> tuple[Any, ...]:
        return _intern, (self.op, self.args, self.data)

    def __add__(self, other: Node | float) -> Node:
        other = constant(other)
        if ZERO in (self, other):
            return other if self is ZERO else self
        for product, rest in ((other, self), (self, other)):
            if product.op == "mul" and (rest.uniform or not product.uniform):
                return node("fma", *product.args, rest)
        return node("add", self, other)

    def __neg__(self) -> Node:
        if self.op == "constant":
            return constant(0.0 - self.data)
        if self.op == "mul":
            return -self.args[0] * self.args[1]
        return self.args[0] if self.op == "neg" else node("neg", self)

    def __sub__(self, other: Node | float) -> Node:
        return self + -constant(other)

    def __mul__(self, other: Node | float) -> Node:
        other = constant(other)
        for factor, rest in ((self, other), (other, self)):
            if factor.op == "constant" and abs(factor.data) == 1:
                return rest if factor.data > 0 else -rest
        return node("mul", self, other)

    def __truediv__(self, other: Node | float) -> Node:
        return self if constant(other) is ONE else node("div", self, other)

    def __and__(self, other: Node) -> Node:
        return node("and", self, other)


@cache
def _intern(op: str, args: tuple[Node, ...], data: Hashable) -> Node:
    return Node(op, args, data, op != "input" and all(arg.uniform for arg in args))


def node(op: str, *args: Node | float, data: Hashable = None) -> Node:
    """Return the node that applies `op` to `args`."""
    return _intern(op, tuple(map(constant, args)), data)


def constant(value: Node | float) -> Node:
    """Return the node for a number; a node passes through."""
    return value if isinstance(value, Node) else _intern("constant", (), float(value))


ZERO, ONE, INFINITY = constant(0), constant(1), constant(float("inf"))
ORDER, SHAPE = node("order"), node("shape")
THETA = node("input", data=0)
MAGNITUDE = node("abs", THETA)


def walk(roots: Iterable[Node], seen: set[Node] | None = None) -> Iterator[Node]:
    """Yield the nodes under `roots` that are not in `seen`, arguments first, and add them to it."""
    seen = set() if seen is None else seen
    for root in roots:
        if root not in seen:
            seen.add(root)
            yield from walk(root.args, seen)
            yield root


def substitute(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """Return `root` with some of its nodes replaced."""
    new = dict(replacements)
    for step in walk([root], set(new)):
        new[step] = node(step.op, *(new[arg] for arg in step.args), data=step.data)
    return new[root]


def polynomial(coefficients: Sequence[Node | float], x: Node) -> Node:
    """Evaluate a polynomial, given from the constant term up.

    The even and odd terms of a long one form separate chains, which the processor overlaps. The
    first two terms decide the rounding error, so they are added last, one at a time.
    """
    terms = list(map(constant, coefficients))
    if len(terms) > 5:
        terms[2:] = [_horner(terms[2::2], x * x) + _horner(terms[3::2], x * x) * x]
    return _horner(terms, x)


def _horner(coefficients: Sequence[Node], x: Node) -> Node:
    return reduce(lambda value, coefficient: coefficient + value * x, reversed(coefficients))


@dataclass(frozen=True)
class Piece:
    """The value of a kernel where `mask` holds, or everywhere if that is None."""

    mask: Node | None
    value: Node
    reason: str


@dataclass(frozen=True)
class KLProgram:
    """The pieces of a kernel for any processor, and for one that looks up small tables quickly."""

    portable: tuple[Piece, ...]
    tabulated: tuple[Piece, ...]


@dataclass(frozen=True)
class OrderRange:
    """The pieces that serve Rényi orders from `low` to `high`; a later piece overrides."""

    low: float
    high: float
    pieces: tuple[Piece, ...]
