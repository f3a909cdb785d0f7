"""Make the true and false values in an expression behave as they do in R, where NumPy's differ."""

import ast
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from symdiv.models.names import as_identifiers


def _counted(value: Any) -> Any:
    """Turn truths into numbers: to NumPy, True + True is True."""
    return value * 1.0 if getattr(value, "dtype", None) == np.dtype(bool) else value


#: What a rewritten expression calls.
HELPERS = {
    "_counted": _counted,
    "_and": np.logical_and,
    "_or": np.logical_or,
    "_not": np.logical_not,
}


def _call(helper: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(helper, ast.Load()), list(arguments), [])


class _Rewriter(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, (ast.Add, ast.Sub)):
            node.left, node.right = _call("_counted", node.left), _call("_counted", node.right)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        helper = "_and" if isinstance(node.op, ast.And) else "_or"
        return reduce(lambda a, b: _call(helper, a, b), map(self.visit, node.values))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = [node.left, *node.comparators]
        if any(isinstance(getattr(side, "op", None), (ast.BitAnd, ast.BitOr)) for side in sides):
            raise TypeError("& and | bind more tightly than a comparison; write `and` or `or`")
        sides = [self.visit(side) for side in sides]
        tests: list[ast.expr] = [
            ast.Compare(sides[k], [op], [sides[k + 1]]) for k, op in enumerate(node.ops)
        ]
        return reduce(lambda a, b: _call("_and", a, b), tests)


def rewrite(tree: ast.Expression) -> ast.Expression:
    """Let truths add up, and let ``and``, ``or``, ``not`` and ``a < x < b`` work on columns."""
    return ast.fix_missing_locations(ast.Expression(_Rewriter().visit(tree.body)))


def check_no_sum_of_truths(expression: str, columns: Mapping[str, Any]) -> None:
    """Refuse to add truths in an expression that pandas evaluates, and so cannot be rewritten."""
    source, names = as_identifiers(expression)
    truths = {key for key, name in names.items() if name in columns and columns[name].dtype == bool}
    for node in ast.walk(ast.parse(source.strip())):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            sides = node.left, node.right
            if all(isinstance(side, ast.Compare) or ast.unparse(side) in truths for side in sides):
                raise TypeError("to count tests that pass, write 1 * (a > 0) + 1 * (b > 0)")
