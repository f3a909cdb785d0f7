"""Read a typed formula as mathematics.

``sympify`` and ``parse_expr`` both end in ``eval``. Here Python only supplies the syntax tree, and
nothing but numbers, names, arithmetic, comparisons and the listed functions is accepted.
"""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import sympy as sp

from symdiv.symbolic.inputs import MAX_NODES

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(sp, name)
        for name in (
            *("exp", "log", "sqrt", "sin", "cos", "tan", "cot", "asin", "acos", "atan"),
            *("sinh", "cosh", "tanh", "sech", "asinh", "acosh", "atanh"),
            *("erf", "erfc", "erfinv", "gamma", "sign", "Abs", "Min", "Max", "Piecewise"),
        )
    },
    **{"abs": sp.Abs, "min": sp.Min, "max": sp.Max},
}
_CONSTANTS = {"pi": sp.pi, "E": sp.E, "oo": sp.oo, "inf": sp.oo}
_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.Pow: operator.pow},
    **{ast.USub: operator.neg, ast.UAdd: operator.pos},
    **{ast.And: sp.And, ast.Or: sp.Or, ast.BitAnd: sp.And, ast.BitOr: sp.Or},
    **{ast.Lt: sp.Lt, ast.LtE: sp.Le, ast.Gt: sp.Gt, ast.GtE: sp.Ge},
}
_MAX_EXPONENT = 1000


def parse_formula(text: str) -> sp.Expr:
    """Return the expression that `text` spells. Names become real symbols, and ^ is a power."""
    source = text.strip().replace("^", "**")
    try:
        tree = ast.parse(source, mode="eval").body
        if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > MAX_NODES:
            raise ValueError(f"the formula is too large: the limit is {MAX_NODES} nodes")
        result = _build(tree)
    except SyntaxError as error:
        raise ValueError(f"cannot read the formula {text!r}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("the formula is nested too deeply") from None
    except (TypeError, AttributeError) as error:
        raise ValueError(f"cannot read the formula {text!r}: {error}") from None
    if not isinstance(result, sp.Expr):
        raise ValueError(f"{text!r} is not a formula for a number")
    return result


def parse_domain(text: str) -> tuple[sp.Symbol, sp.Interval]:
    """Read a parameter and its interval, written as in ``a=(0,oo)`` or ``r=[-1,1]``."""
    match = re.fullmatch(r"\s*([^\W\d]\w*)\s*=\s*([(\[])([^,]+),([^,]+)([)\]])\s*", text)
    if not match:
        raise ValueError(f"cannot read the domain {text!r}: write it as a=(0,oo) or r=[-1,1]")
    name, left, lower, upper, right = match.groups()
    ends = parse_formula(lower), parse_formula(upper)
    if not all(end.is_number and end.is_extended_real for end in ends) or not ends[0] < ends[1]:
        raise ValueError(f"the domain of {name} needs two numbers, the smaller first")
    return sp.Symbol(name, real=True), sp.Interval(*ends, left == "(", right == ")")


def _build(node: ast.expr) -> Any:
    match node:
        case ast.Constant(bool(truth)):
            return sp.S(truth)
        case ast.Constant(int(number) | float(number)):
            return sp.Rational(repr(number))
        case ast.Name(name) if name not in _FUNCTIONS:
            return _CONSTANTS.get(name, sp.Symbol(name, real=True))
        case ast.Tuple(items):
            return sp.Tuple(*map(_build, items))
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _FUNCTIONS:
                raise ValueError(f"unknown function {name}; choose from {', '.join(_FUNCTIONS)}")
            return _FUNCTIONS[name](*map(_build, arguments))
        case ast.IfExp(test, body, orelse):
            return sp.Piecewise((_build(body), _build(test)), (_build(orelse), True))
        case ast.UnaryOp(op, operand):
            return _apply(op, _build(operand))
        case ast.BinOp(left, op, right):
            return _apply(op, _build(left), _build(right))
        case ast.BoolOp(op, operands):
            return _apply(op, *map(_build, operands))
        case ast.Compare(left, ops, others):
            sides = [_build(side) for side in (left, *others)]
            return sp.And(*map(_apply, ops, sides, sides[1:]))
    raise ValueError(f"{ast.unparse(node)} is not mathematics that can be used here")


def _apply(op: ast.AST, *operands: Any) -> Any:
    if type(op) not in _OPERATORS:
        raise ValueError(f"the operator {type(op).__name__} cannot be used in a formula")
    if any(isinstance(operand, sp.Tuple) for operand in operands):
        raise ValueError("a comma belongs only between the arguments of a function")
    if isinstance(op, ast.Pow) and operands[1].is_Rational and abs(operands[1]) > _MAX_EXPONENT:
        raise ValueError(f"the exponent {operands[1]} is too large: the limit is {_MAX_EXPONENT}")
    return _OPERATORS[type(op)](*operands)
