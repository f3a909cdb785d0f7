from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symdiv.selection import enumeration

TERMS = st.lists(
    st.frozensets(st.sampled_from("abcd"), min_size=1), min_size=1, max_size=7, unique=True
)


@settings(max_examples=60)
@given(TERMS, st.integers(0, 7), st.integers(0, 2))
def test_the_subsets_are_those_that_brute_force_allows(terms, most, forced):
    terms = sorted(terms, key=len)
    forced = tuple(range(min(forced, len(terms))))
    expected = {
        subset
        for size in range(max(len(forced), 1), len(forced) + most + 1)
        for subset in combinations(range(len(terms)), size)
        if set(forced) <= set(subset)
        and all(j in subset for k in subset for j in range(len(terms)) if terms[j] < terms[k])
    }
    members = enumeration.list_subsets(enumeration.find_margins(terms), forced, most)
    found = enumeration.name_subsets(members, forced, range(len(terms)))
    assert sorted(found) == sorted(expected)

    weights = np.arange(len(found), dtype=float)
    totals = [
        sum(w for w, s in zip(weights, found, strict=True) if k in s) for k in range(len(terms))
    ]
    assert enumeration.sum_by_term(members, forced, len(terms), weights).tolist() == totals


def test_nearly_all_neighbours_differ_in_one_term():
    marks = enumeration.mark_terms(enumeration.list_subsets([[]] * 8, (), 8), (), 8)
    assert (marks[1:] != marks[:-1]).sum(axis=1).mean() < 1.05


def test_the_limit_counts_subsets_and_not_terms():
    assert len(enumeration.list_subsets([[]] * 300, (), 2)) == 300 * 301 // 2
    with pytest.raises(ValueError, match=r"more than 4,194,303 subsets.*max_size.*screen"):
        enumeration.list_subsets([[]] * 300, (), 3)
