"""The table of contents: every module of claims, in reading order."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType

from symdiv.proofs import link_models, new_results, non_nested
from symdiv.proofs.logic import Claim, Slip


@dataclass(frozen=True)
class Chapter:
    """The claims of one module, with errata in their corrected form."""

    title: str
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Part:
    """The chapters on one paper, or on the new results."""

    title: str
    chapters: tuple[Chapter, ...]
    slips: tuple[Slip, ...]


def _chapter(package: ModuleType, name: str) -> Chapter:
    module = importlib.import_module(f"{package.__name__}.{name}")
    title = (module.__doc__ or name).partition("\n")[0].rstrip(".")
    return Chapter(title, tuple(item for item in vars(module).values() if isinstance(item, Claim)))


def parts() -> Iterator[Part]:
    """Load the parts."""
    for package in (link_models, non_nested, new_results):
        chapters = tuple(_chapter(package, name) for name in package.MODULES)
        yield Part(package.TITLE, chapters, package.SLIPS)


def claims() -> list[Claim]:
    """List every claim, with the printed forms of an erratum ahead of its correction."""
    return [
        form
        for part in parts()
        for chapter in part.chapters
        for claim in chapter.claims
        for form in (*claim.printed_forms(), claim)
    ]
