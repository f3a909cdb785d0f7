"""Claims, the steps that check them, and what a run of those steps establishes."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple


class Outcome(StrEnum):
    """What was established about a step or a claim."""

    PROVED = "proved"
    """By symbolic or exact computation."""
    REFUTED = "refuted"
    """By a witness: exactly, or with an error bound far below the gap."""
    NUMERIC = "numeric"
    """It agrees with a numerical calculation, which is no proof."""
    UNDECIDED = "undecided"
    """Neither confirmed nor refuted. This is always a surprise."""


class UndecidedError(Exception):
    """A side condition of a step could not be established."""


@dataclass(frozen=True)
class Step:
    """One checked assertion.

    Attributes
    ----------
    says : str
        The assertion, in words.
    outcome : Outcome
        What the check established.
    evidence : str
        The values that were compared.
    error : float or None
        A bound on the numerical error of that comparison, if it was not exact.
    essential : bool
        False for a cross-check, which can sink a claim but on which its proof does not rest.
    """

    says: str
    outcome: Outcome
    evidence: str = ""
    error: float | None = None
    essential: bool = True


Steps = Iterator[Step]


def cross_check(step: Step) -> Step:
    """Mark a step as a spot check that the proof does not rest on."""
    return replace(step, essential=False)


class Misprint(NamedTuple):
    """A value that a paper has wrong, and its correction."""

    printed: Any
    corrected: Any


class Slip(NamedTuple):
    """A typo or a fault of wording, which is listed but has nothing to check."""

    where: str
    printed: str
    corrected: str


@dataclass(frozen=True)
class Claim:
    """A statement, with the values that it asserts kept apart from the code that checks them.

    Attributes
    ----------
    where : str
        The place in the paper.
    check : callable
        Takes `asserted` as keywords and yields steps. Its docstring is the statement.
    asserted : mapping
        The right-hand sides, figures and relations that the statement asserts.
    expected : Outcome
        What `check` should establish.
    misprints : mapping
        For an erratum, the paper's version of those asserted values that it has wrong.
    misprint : str or None
        For the printed form of an erratum, the asserted value that is the paper's.
    """

    where: str
    check: Callable[..., Steps]
    asserted: Mapping[str, Any]
    expected: Outcome
    misprints: Mapping[str, Any]
    misprint: str | None = None

    @property
    def name(self) -> str:
        """A unique label; the printed form of an erratum ends in ``/printed-<value>``."""
        suffix = f"/printed-{self.misprint}" if self.misprint else ""
        return (self.check.__name__ + suffix).replace("_", "-")

    @property
    def summary(self) -> str:
        """The first line of the statement."""
        return (inspect.getdoc(self.check) or "").partition("\n")[0]

    @property
    def statement(self) -> str:
        """The statement after its first line."""
        return (inspect.getdoc(self.check) or "").partition("\n")[2].strip()

    def asserting(self, **values: Any) -> "Claim":
        """Return the same claim with some asserted values replaced."""
        return replace(self, asserted={**self.asserted, **values})

    def printed_forms(self) -> list["Claim"]:
        """Return one claim for each misprint, with that value alone as the paper has it."""
        return [
            replace(self.asserting(**{key: printed}), expected=Outcome.REFUTED, misprint=key)
            for key, printed in self.misprints.items()
        ]

    def run(self) -> "Finding":
        """Run the steps, up to the first that is refuted."""
        steps = []
        try:
            for step in self.check(**self.asserted):
                steps.append(step)
                if step.outcome is Outcome.REFUTED:
                    break
        except Exception as error:  # One broken check must not hide the rest of the report.
            reason = f"{type(error).__name__}: {error}"
            steps.append(Step("The check runs to its end", Outcome.UNDECIDED, reason))
        return Finding(self, tuple(steps))


@dataclass(frozen=True)
class Finding:
    """The steps that one run of a claim went through."""

    claim: Claim
    steps: tuple[Step, ...]

    @property
    def outcome(self) -> Outcome:
        """What the steps establish together: no more than the weakest essential one."""
        seen = {step.outcome for step in self.steps}
        essential = {step.outcome for step in self.steps if step.essential}
        if Outcome.REFUTED in seen:
            return Outcome.REFUTED
        if Outcome.UNDECIDED in seen or not essential:
            return Outcome.UNDECIDED
        return Outcome.NUMERIC if Outcome.NUMERIC in essential else Outcome.PROVED

    @property
    def surprise(self) -> bool:
        """Whether the outcome is not the expected one."""
        return self.outcome is not self.claim.expected

    @property
    def failure(self) -> Step | None:
        """The step that was refuted, or else the first that is undecided."""
        failed = (
            step
            for outcome in (Outcome.REFUTED, Outcome.UNDECIDED)
            for step in self.steps
            if step.outcome is outcome
        )
        return next(failed, None)


def _declare(
    expected: Outcome, where: str, values: Mapping[str, Any]
) -> Callable[[Callable[..., Steps]], Claim]:
    fixes = {key: value for key, value in values.items() if isinstance(value, Misprint)}
    asserted = {**values, **{key: fix.corrected for key, fix in fixes.items()}}
    misprints = {key: fix.printed for key, fix in fixes.items()}
    return lambda check: Claim(where, check, asserted, expected, misprints)


def theorem(where: str, /, **asserted: Any) -> Callable[[Callable[..., Steps]], Claim]:
    """Declare a claim that is to be proved. A `Misprint` among its values makes it an erratum."""
    return _declare(Outcome.PROVED, where, asserted)


def calculation(where: str, /, **asserted: Any) -> Callable[[Callable[..., Steps]], Claim]:
    """Declare a claim that is only checked numerically; otherwise as `theorem`."""
    return _declare(Outcome.NUMERIC, where, asserted)
