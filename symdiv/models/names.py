"""Find the columns that a formula names."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Iterator
from operator import countOf

from symdiv.models.errors import list_some

# formulaic's own list of variables loses those in stateful transforms, and splits names at dots.
_TOKEN = re.compile(
    r"""
      `(?P<quoted>[^`]*)` | \bQ\(\s*(?P<mark>["'])(?P<called>.*?)(?P=mark)\s*\)
    | "[^"]*" | '[^']*'
    | (?<![\w.])(?P<bare>[^\W\d][\w.]*+)(?P<use>\s*(?:\(|=(?!=)))?
    """,
    re.VERBOSE,
)
_SYNTAX = {"and", "or", "not", "in", "is", "if", "else", "True", "False", "None"}
_HIDDEN = re.compile(r"\b_quoted_((?:[0-9a-f]{2})+)\b")


def fold(name: object) -> str:
    """Return a name without its letter case, surrounding space or choice of Unicode form."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def mentioned(text: str) -> Iterator[str]:
    """Yield each name in `text` that could be a column: not a function or a keyword argument."""
    for token in _TOKEN.finditer(text):
        if name := token["quoted"] or token["called"]:
            yield name
        elif (name := token["bare"]) and name not in _SYNTAX:
            if not token["use"]:
                yield name
            elif "." in name:
                yield name.rpartition(".")[0]  # what a method is called on


def quote_dotted(formula: str, columns: Iterable[object]) -> str:
    """Put backticks around columns that Python would misread, as ``alk.phos`` and ``class``."""
    dotted = {fold(column) for column in columns if "." in str(column)}
    reserved = set(keyword.kwlist) - _SYNTAX

    def quote(token: re.Match[str]) -> str:
        misread = token["bare"] and (fold(token[0]) in dotted or token[0] in reserved)
        return f"`{token[0]}`" if misread else token[0]

    return _TOKEN.sub(quote, formula)


def hide_quoted(code: str) -> str:
    """Spell each name in backticks as an identifier: formulaic garbles those that it rewrites."""
    return _TOKEN.sub(
        lambda t: f" _quoted_{t['quoted'].encode().hex()} " if t["quoted"] else t[0], code
    )


def reveal(code: str) -> str:
    """Undo `hide_quoted`."""
    return _HIDDEN.sub(lambda found: f"`{bytes.fromhex(found[1]).decode()}`", code)


def as_identifiers(expression: str) -> tuple[str, dict[str, str]]:
    """Rename the columns in an expression so that it is Python, and return each one's old name.

    A column may then share its name with a function, as in ``scale(scale)``.
    """
    old: dict[str, str] = {}

    def rename(token: re.Match[str]) -> str:
        name, dot, rest = (token["bare"] or "").partition(".")
        if quoted := token["quoted"] or token["called"]:
            name = quoted
        elif not name or name in _SYNTAX or (token["use"] and not dot):
            return token[0]
        old[identifier := f"_column{len(old)}"] = name
        return f"{identifier}{dot}{rest}{token['use'] or ''}"

    return _TOKEN.sub(rename, expression), old


def split_arguments(text: str, mark: str = ",") -> list[str]:
    """Split at the commas, or other marks, that are outside all brackets and quotes."""
    pieces, depth = [""], 0
    for token in re.findall(r"""`[^`]*`|"[^"]*"|'[^']*'|.""", text, re.DOTALL):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == mark and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]


def find_column(name: str, columns: Collection[Hashable]) -> Hashable:
    """Return the column called `name`, which may differ in letter case or surrounding space."""
    if matches := _matches(name, columns, exact=False):
        return matches[0]
    raise ValueError(f"the data has no column {name!r}; {_hint(name, columns)}")


def _matches(name: str, columns: Collection[Hashable], exact: bool) -> list[Hashable]:
    matches: list[Hashable] = [name] * countOf(columns, name)
    if not matches and not exact:
        matches = [column for column in columns if fold(column) == fold(name)]
    if len(matches) > 1:
        raise ValueError(f"the data has {len(matches)} columns named {name!r}")
    return matches


def resolve(
    text: str, columns: Collection[Hashable], known: Collection[str]
) -> dict[str, Hashable]:
    """Map the names in `text` to `columns`, passing over `known` names such as ``np``."""
    found: dict[str, Hashable] = {}
    for mention in mentioned(text):
        root = mention.partition(".")[0]
        for name in (mention, root):
            if matches := _matches(name, columns, exact=name in known):
                found[name] = matches[0]
                break
        else:
            if root not in known:
                raise ValueError(f"the data has no column {mention!r}; {_hint(mention, columns)}")
    return found


def _hint(name: str, columns: Collection[object]) -> str:
    names = list(map(str, columns))
    if close := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"its columns are {list_some(names)}"
