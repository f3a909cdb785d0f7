"""Evaluate the Python expressions in a formula, such as ``log(bili)`` or ``bs(age, df=4)``."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS
from numpy.typing import NDArray

from symdiv.models.names import as_identifiers
from symdiv.models.truths import HELPERS, rewrite

#: What the stateful transforms in one expression have learnt, in the order of their calls.
State = list[dict[str, Any]]


class Category(NamedTuple):
    """What ``C(values, contrasts, levels=...)`` returns: values to be coded as categories."""

    values: Any
    contrasts: Any = None
    levels: Any = None
    spans_intercept: bool = True


# formulaic's transforms, and what R users type beyond them.
_FUNCTIONS = {
    **TRANSFORMS,
    **{"abs": np.abs, "sqrt": np.sqrt, "log1p": np.log1p, "C": Category, "factor": Category},
    "ifelse": np.where,
    **HELPERS,
}
_STATEFUL = {name for name, f in TRANSFORMS.items() if hasattr(f, "__is_stateful_transform__")}

#: The names in a formula that need not be columns.
KNOWN = frozenset({*TRANSFORMS, "bool", "float", "int", "str"})


class _Program(NamedTuple):
    code: CodeType
    columns: dict[str, str]  #: for each identifier, the column or known name it stands for
    calls: frozenset[str]
    elementwise: bool  #: whether it calls only ufuncs and transforms, and so no methods


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Report a failure to evaluate as ValueError. Non-finite results are checked by the caller."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (
        FormulaicError,
        ArithmeticError,
        AttributeError,
        LookupError,
        NameError,
        SyntaxError,
        TypeError,
    ) as error:
        reason = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        hint = "; write a power as x**2" if "xor" in reason else ""
        raise ValueError(f"cannot evaluate {subject}: {reason}{hint}") from error


@lru_cache(maxsize=1024)
def _compile(expression: str) -> _Program:
    source, columns = as_identifiers(expression)
    tree = ast.parse(source.strip(), mode="eval")
    nodes = list(ast.walk(tree))
    calls = frozenset(node.id for node in nodes if isinstance(node, ast.Name)).difference(columns)
    elementwise = calls.isdisjoint({*dir(builtins), "lag"} - {"abs"}) and all(
        isinstance(getattr(np, node.attr, None), np.ufunc)
        and columns.get(ast.unparse(node.value)) == "np"
        for node in nodes
        if isinstance(node, ast.Attribute)
    )
    return _Program(compile(rewrite(tree), "<formula>", "eval"), columns, calls, elementwise)


def _column_name(expression: str) -> str:
    """Return the name that an expression consists of, or else nothing."""
    return expression if expression.isidentifier() else expression[1:-1] * (expression[0] == "`")


def evaluate(
    expression: str,
    columns: Mapping[str, Any],
    state: State | None = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
) -> Any:
    """Evaluate `expression`. An empty `state` is filled, and a full one is applied."""
    if (name := _column_name(expression)) in columns:
        return columns[name]
    memory, called = [] if state is None else state, 0

    def remembering(transform: Callable[..., Any], *args: Any, **options: Any) -> Any:
        nonlocal called
        if (called := called + 1) > len(memory):
            memory.append({})
        return transform(*args, _state=memory[called - 1], **options)

    with explained(expression):
        program = _compile(expression)
        scope = {**_FUNCTIONS, **(functions or {})}
        scope |= {name: partial(remembering, scope[name]) for name in program.calls & _STATEFUL}
        for identifier, name in program.columns.items():
            if (column := columns.get(name)) is None:
                scope[identifier] = _FUNCTIONS.get(name) or getattr(builtins, name)
            else:
                # Arithmetic on an array is several times quicker than on a Series.
                plain = column.dtype.kind in "fb" and program.elementwise
                scope[identifier] = column if plain else pd.Series(column, copy=False)
        return eval(program.code, scope)


def pools_rows(expression: str, columns: Mapping[str, Any], state: State, value: Any) -> bool:
    """Say whether a row's `value` depends on other rows, as that of ``x - x.mean()`` does.

    Two rows with different values are evaluated on their own.
    """
    if _column_name(expression) in columns or _compile(expression).elementwise:
        return False
    whole = _first_column(value)
    for row in (0, int(np.argmax(whole != whole[0]))):
        alone = {name: column[row : row + 1] for name, column in columns.items()}
        try:
            found = _first_column(evaluate(expression, alone, state))[0]
        except ValueError:
            return True
        if found != whole[row] and not (whole.dtype.kind == "f" and np.isclose(found, whole[row])):
            return True
    return False


def _first_column(value: Any) -> NDArray[Any]:
    value = value.values if isinstance(value, Category) else value
    array = np.atleast_1d(next(iter(value.values())) if isinstance(value, dict) else value)
    return array.reshape(len(array), -1)[:, 0]
