"""Take a formula apart: its outcome, the terms of each part, and the special terms."""

import re
from collections.abc import Collection, Hashable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from formulaic import Formula
from formulaic.parser.algos import tokenize

from symdiv.models.expressions import KNOWN, explained
from symdiv.models.names import hide_quoted, quote_dotted, resolve, reveal, split_arguments

#: The special terms, as they are written.
SPECIALS = {
    "offset": "offset()",
    "strata": "strata()",
    "cluster": "cluster()",
    "group": "a random intercept (1 | group)",
}
_SPECIAL = re.compile(r"(offset|strata|cluster|group)\((.*)\)", re.DOTALL)
_CATEGORY = re.compile(r"\b(?:C|factor)\(\s*(`[^`]*`|[\w.]+)\s*[,)]")
_AVAILABLE = "__formulaic_variables_available__"
_ONE = hide_quoted("`1`").strip()  # a column that formulaic would take for the intercept
_SHAPE = "a formula is one outcome, then ~, then terms joined by +"

Columns = tuple[Hashable, ...]
#: The data's column for each name in some expressions.
Uses = dict[str, Hashable]


class Term(NamedTuple):
    """A product of factors."""

    name: str
    factors: tuple[str, ...]  #: expressions; a column on its own is in backticks
    uses: Uses


class Part(NamedTuple):
    """A right side, or a piece of one between bars."""

    terms: tuple[Term, ...]
    intercept: bool
    specials: dict[str, tuple[str, ...]]  #: the arguments of each kind of special term
    uses: Uses  #: the columns of the special terms
    declared: frozenset[str]  #: the names that are said to be categories


@lru_cache(maxsize=64)
def parse(
    formula: str, columns: Columns, reserved: Columns = ()
) -> tuple[str, Uses, tuple[Part, ...]]:
    """Return the outcome's expression, its columns, and the parts of the right side.

    A dot stands for all `columns` but the `reserved`, the outcome's and the special terms'.
    """
    left, *right = split_arguments(quote_dotted(formula, columns), "~")
    outcome = left.removeprefix("{").removesuffix("}")
    if len(right) != 1 or not (uses := resolve(outcome, columns, KNOWN)):
        raise ValueError(_SHAPE)
    return outcome, uses, parse_right(right[0], columns, (*reserved, *uses.values()))


@lru_cache(maxsize=64)
def parse_right(text: str, columns: Columns, reserved: Columns) -> tuple[Part, ...]:
    """Return the parts of a right side, which may start with a tilde."""
    text = quote_dotted(text.strip().removeprefix("~"), columns)
    with explained("the formula"):
        pieces = list(_split(text))
    taken = {*reserved}
    for tokens in pieces:
        for token in filter(_SPECIAL.fullmatch, tokens):
            taken.update(resolve(token, columns, KNOWN).values())
    others = [str(column) for column in columns if column not in taken]
    return tuple(_part(tokens, columns, others) for tokens in pieces)


def _split(text: str) -> Iterator[list[str]]:
    """Yield the tokens between bars, with ``(1 | g)`` rewritten as ``group(g)``."""
    tokens: list[str] = []
    opened: list[int] = []
    for token in tokenize(text):
        word, kind = token.token, token.kind.value
        if kind == "operator" and "~" in word:
            raise ValueError(_SHAPE)
        if kind == "operator" and word.startswith("|") and not opened:
            yield tokens
            tokens = [word[1:]]  # a sign that follows is part of the token
            continue
        if kind == "name" and word != ".":
            word = f"`{word}`"
        elif kind == "python" and not _SPECIAL.fullmatch(word):
            word = f"{{{word}}}" if text[token.source_start] == "{" else word
        tokens.append(word)
        if word == "(":
            opened.append(len(tokens) - 1)
        elif word == ")" and opened:
            inside = tokens[(start := opened.pop()) + 1 : -1]
            if any(piece.startswith("|") for piece in inside):
                if len(inside) != 3 or inside[:2] != ["1", "|"]:
                    raise ValueError("the only random effect is an intercept, as in (1 | group)")
                tokens[start:] = [f"group({inside[2]})"]
    yield tokens


def _part(tokens: list[str], columns: Columns, others: list[str]) -> Part:
    if not (text := " ".join(tokens)).strip():
        raise ValueError(f"{_SHAPE}; write 1 for no terms")
    hidden = " ".join(w if w.endswith("`") and w != "`1`" else hide_quoted(w) for w in tokens)
    others = [_ONE if name == "1" else name for name in others]
    with explained("the formula"):
        parsed = Formula.from_spec(hidden, context={_AVAILABLE: others})
    terms: list[Term] = []
    specials: dict[str, tuple[str, ...]] = {}
    for term in (term for term in parsed if term.degree):
        factors = tuple(map(_code, term.factors))
        if not (found := next(filter(None, map(_SPECIAL.fullmatch, factors)), None)):
            uses = resolve(" ".join(factors), columns, KNOWN)
            terms.append(Term(reveal(str(term)), factors, uses))
            continue
        kind, arguments = found[1], split_arguments(found[2])
        if len(factors) > 1:
            raise ValueError(f"{SPECIALS[kind]} cannot be part of an interaction")
        specials[kind] = (*specials.get(kind, ()), *arguments)
        if not all(arguments) or (kind == "offset" and len(arguments) > 1):
            raise ValueError(f"{found[0]} has the wrong number of arguments")
        if kind in ("cluster", "group") and len(specials[kind]) > 1:
            raise ValueError(f"{SPECIALS[kind]} takes one column, and may appear once")
    labels = [code for kind, codes in specials.items() if kind != "offset" for code in codes]
    return Part(
        tuple(terms),
        any(not term.degree for term in parsed),
        specials,
        resolve(" ".join(code for codes in specials.values() for code in codes), columns, KNOWN),
        frozenset(code.strip("`") for code in (*_CATEGORY.findall(text), *labels)),
    )


def _code(factor: Any) -> str:
    if factor.eval_method.value != "lookup" or factor.expr == _ONE:
        return reveal(factor.expr)
    if "`" in factor.expr:  # it would end the quotation, and what follows would be code
        raise ValueError(f"rename the column {factor.expr!r}: a name cannot hold a backtick")
    return f"`{factor.expr}`"


def check_accepted(parts: Collection[Part], most: int, specials: Collection[str]) -> None:
    """Refuse more than `most` parts, and special terms other than `specials`."""
    if len(parts) > most:
        limit = "no |" if most == 1 else f"at most {most} parts, with | between them"
        raise ValueError(f"{_SHAPE}; this model takes {limit}")
    for kind in (kind for part in parts for kind in part.specials if kind not in specials):
        raise ValueError(f"{SPECIALS[kind]} cannot be used here")
