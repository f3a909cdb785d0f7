"""Every claim has its expected outcome, and loses it when any value that it asserts is changed."""

import inspect
import pkgutil
from collections import Counter
from decimal import Decimal

import pytest
import sympy as sp

from symdiv import proofs
from symdiv.proofs import Claim, Outcome, link_models, new_results, non_nested
from symdiv.proofs.logic import Figure

CLAIMS = proofs.claims()
TRUE_CLAIMS = [claim for claim in CLAIMS if claim.misprint is None]
NUDGE = sp.Rational(1, 10**6)


def perturbations(value):
    """Yield near misses of a value, with each part of a tuple changed in turn."""
    match value:
        case tuple():
            for index, part in enumerate(value):
                for wrong in perturbations(part):
                    yield (*value[:index], wrong, *value[index + 1 :])
        case Figure():
            yield from (Figure(Decimal(value) + sign * 10 * value.unit) for sign in (-1, 1))
        case "<" | ">":
            yield "<" if value == ">" else ">"
        case str():
            yield value.upper()
        case int():
            yield value + 1
        case sp.Eq():
            yield sp.Eq(value.lhs, value.rhs + NUDGE)
        case sp.Interval():
            yield from (sp.Interval.Lopen(value.inf, value.sup + e) for e in (-NUDGE, NUDGE))
        case sp.Expr():
            yield from (value * (1 + e) if value != 0 else e for e in (-NUDGE, NUDGE))
        case _:
            raise TypeError(f"no perturbation for {value!r}")


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_claim_has_its_expected_outcome(claim, findings):
    finding = findings[claim.name]
    assert finding.outcome is claim.expected, finding.failure


@pytest.mark.parametrize(
    ("claim", "key"),
    [
        pytest.param(claim, key, id=f"{claim.name}-{key}")
        for claim in TRUE_CLAIMS
        for key in claim.asserted
    ],
)
def test_perturbed_claim_is_refuted(claim, key):
    outcomes = {
        str(wrong): claim.asserting(**{key: wrong}).run().outcome
        for wrong in perturbations(claim.asserted[key])
    }
    assert set(outcomes.values()) == {Outcome.REFUTED}, outcomes


def test_printed_forms_differ_from_their_corrections_in_one_value():
    # So a printed form is refuted for its misprint, and not by a check that refutes everything.
    corrections = {claim.check: claim for claim in TRUE_CLAIMS}
    printed_forms = [claim for claim in CLAIMS if claim.misprint]
    assert printed_forms
    for printed in printed_forms:
        right = corrections[printed.check].asserted
        assert [key for key in right if right[key] != printed.asserted[key]] == [printed.misprint]


def test_every_claim_is_stated_and_asserts_something():
    for claim in CLAIMS:
        assert claim.summary.endswith("."), claim.name
        assert claim.asserted, claim.name
        assert set(inspect.signature(claim.check).parameters) == set(claim.asserted)


def test_names_are_unique():
    assert [name for name, count in Counter(c.name for c in CLAIMS).items() if count > 1] == []


@pytest.mark.parametrize("package", [link_models, non_nested, new_results])
def test_no_module_of_claims_is_left_out(package):
    modules = (info.name for info in pkgutil.iter_modules(package.__path__))
    with_claims = {
        name
        for name in modules
        for item in vars(pkgutil.resolve_name(f"{package.__name__}.{name}")).values()
        if isinstance(item, Claim)
    }
    assert with_claims == set(package.MODULES)
