"""Find the columns that a formula names."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

# formulaic's own list of variables loses those in stateful transforms, and splits names at dots.
_TOKEN = re.compile(
    r"""
      `(?P<quoted>[^`]*)` | \bQ\(\s*(?P<mark>["'])(?P<called>.*?)(?P=mark)\s*\)
    | "[^"]*" | '[^']*'
    | (?<![\w.])(?P<bare>[^\W\d][\w.]*+)(?P<use>\s*(?:\(|=(?!=)))?
    """,
    re.VERBOSE,
)


def fold(name: object) -> str:
    """Return a name without its letter case, surrounding space or choice of Unicode form."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def mentioned(text: str) -> Iterator[str]:
    """Yield each name in `text` that could be a column: not a function or a keyword argument."""
    for token in _TOKEN.finditer(text):
        if name := token["quoted"] or token["called"]:
            yield name
        elif (name := token["bare"]) and not keyword.iskeyword(name):
            if not token["use"]:
                yield name
            elif "." in name:
                yield name.rpartition(".")[0]  # what a method is called on


def quote_dotted(formula: str, columns: Iterable[object]) -> str:
    """Put backticks around columns such as ``alk.phos``, which Python would split at the dot."""
    dotted = {fold(column) for column in columns if "." in str(column)}

    def quote(token: re.Match[str]) -> str:
        return f"`{token[0]}`" if token["bare"] and fold(token[0]) in dotted else token[0]

    return _TOKEN.sub(quote, formula)


def resolve(text: str, columns: Collection[object], known: Collection[str]) -> dict[str, object]:
    """Map the names in `text` to `columns`, passing over `known` names such as ``np``.

    A name with no exact match may differ from its column in letter case or surrounding space.
    """
    found: dict[str, object] = {}
    for mention in mentioned(text):
        root = mention.partition(".")[0]
        for name in (mention, root):
            matches: list[object] = [column for column in columns if column == name]
            if not matches and name not in known:
                matches = [column for column in columns if fold(column) == fold(name)]
            if len(matches) > 1:
                raise ValueError(f"the data has {len(matches)} columns named {name!r}")
            if matches:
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
    return f"its columns are {', '.join(names[:20])}{', ...' * (len(names) > 20)}"
