"""Designs agree with formulaic's own matrices, and their encoders rebuild them anywhere."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose, assert_array_equal

from symdiv.models.design import ModelFrame

ALL = ("offset", "strata", "cluster", "group")
RIGHT_SIDES = [
    "1",
    "x + a + b",
    "a * b * x",
    "a:b",
    "0 + a + b",
    "x:a + z - 1",
    "a / x + flag",
    "(x + z + a)**2",
    "C(k) * a + C(b, contr.sum)",
    "C(b, contr.treatment('v')):x + C(k, contr.poly) + C(a, Helmert)",
    "C(b, levels=['w', 'u', 'v']) + C(k, [[1, 0], [0, 2], [-1, 1]])",
    "bs(x, df=5) * a + poly(z, 3)",
    "bs(x, df=5, include_intercept=True) + cr(z, df=3)",
    "center(x) + scale(log(z)) + I(center(x) * center(z)) + standardize(z)",
    "np.log(z) + {x + 1} + Q('k') + `two words` + log(`two words`)",
    "grade + I(grade > 'low')",
]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    n = 60
    return pd.DataFrame(
        {
            "y": rng.poisson(2, n),
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 2, n),
            "k": rng.integers(1, 4, n),
            "a": rng.choice(["p", "q"], n),
            "b": rng.choice(["u", "v", "w"], n),
            "flag": rng.random(n) < 0.5,
            "two words": rng.uniform(1, 2, n),
            "grade": pd.Categorical.from_codes(np.arange(n) % 3, ["low", "mid", "high"], True),
        },
        index=np.arange(n) + 100,
    )


class OnlyPortable(pickle.Unpickler):
    def find_class(self, module, name):
        assert module.startswith("numpy") or (module, name) == ("symdiv.models.encoder", "Encoder")
        return super().find_class(module, name)


def stored(encoder):
    return OnlyPortable(io.BytesIO(pickle.dumps(encoder))).load()


@pytest.mark.parametrize("right", RIGHT_SIDES)
def test_designs_match_formulaic_and_their_encoders(right, data):
    design = ModelFrame(f"y ~ {right}", data, intercept=True).design()
    expected = model_matrix(right, data.reset_index(drop=True))
    assert design.names == tuple(expected.columns)
    assert_allclose(design.matrix, expected.to_numpy(float), atol=1e-14)
    assert design.intercept == ("Intercept" in design.names)

    encoder = stored(design.encoder)
    few = data.iloc[[7, 3]].astype({"grade": str})
    assert_allclose(encoder.encode(few).matrix, design.matrix[[7, 3]], atol=1e-14)
    assert_allclose(design.row_at(few.iloc[0]), design.matrix[7], atol=1e-14)


def test_parts_extra_formulas_and_auxiliary_columns_share_their_rows(data):
    gappy = data.assign(z=data["z"].drop(100), k=data["k"].drop(101), b=data["b"].drop(102))
    weights = np.where(np.arange(60) == 3, np.nan, np.arange(60))
    frame = ModelFrame(
        "y ~ x | -1 + z",
        gappy,
        parts=2,
        intercept=True,
        extra={"membership": "~ k"},
        columns={"subject": "B", "weights": weights, "time": None},
    )
    first, second, third = (frame.design(part=part) for part in (0, 1, "membership"))
    assert (first.names, second.names, third.names) == (
        ("Intercept", "x"),
        ("z",),
        ("Intercept", "k"),
    )
    assert_array_equal(first.rows, np.arange(4, 60))
    assert_array_equal(frame.numbers("weights", first), np.arange(4, 60))
    assert frame.numbers("time", first) is None
    codes, levels = frame.groups("subject", first)
    assert levels == tuple(data["b"].iloc[4:].unique())
    assert_array_equal(np.array(levels)[codes], data["b"].iloc[4:])


def test_special_terms_are_set_apart(data):
    formula = "y ~ . + offset(log(z)) + strata(a, k > 1) + cluster(b) + (1 | `two words`)"
    frame = ModelFrame(formula, data, specials=ALL, columns={"weights": "flag"})
    design = frame.design()
    assert frame.terms == ("x", "grade")
    assert_allclose(design.offset, np.log(data["z"]))
    assert design.strata.levels == (("p", False), ("p", True), ("q", False), ("q", True))
    assert_array_equal(design.strata.codes, 2 * (data["a"] == "q") + (data["k"] > 1))
    assert design.cluster.levels == tuple(data["b"].unique())
    assert_array_equal(design.group.codes, np.arange(60))

    new = stored(design.encoder).encode(data[["x", "grade", "z", "a", "k"]].tail(2))
    assert_allclose(new.offset, design.offset[-2:])
    assert_array_equal(new.strata, design.strata.codes[-2:])
    assert_allclose(design.row_at({"x": 2, "grade": "mid"}), [2, 1, 0])


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        ("y", lambda d: d["y"]),
        ("y > 0", lambda d: d["y"] > 0),
        ("log(y + 1) / 2", lambda d: np.log(d["y"] + 1) / 2),
        ("I(a == 'p')", lambda d: d["a"] == "p"),
        ("cbind(y, 20 - y)", lambda d: np.column_stack([d["y"], 20 - d["y"]])),
    ],
)
def test_outcomes(left, expected, data):
    frame = ModelFrame(f"{left} ~ x", data)
    assert_allclose(frame.response(frame.design()), expected(data))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + offset(z)", {}, r"offset\(\) cannot be used here"),
        ("y ~ x + (1 | a)", {"specials": ["offset"]}, "random intercept .* cannot be used"),
        ("y ~ x + (x | a)", {"specials": ALL}, "only random effect is an intercept"),
        ("y ~ (1 | a) + (1 | b)", {"specials": ALL}, "may appear once"),
        ("y ~ x:strata(a)", {"specials": ALL}, "part of an interaction"),
        ("y ~ offset(log(y))", {"specials": ALL}, r"offset\(log\(y\)\) is not finite in row"),
        ("y ~ x | z | k", {"parts": 2}, "at most 2 parts"),
        ("y ~ x |", {"parts": 2}, "write 1 for no terms"),
        ("y ~ I(x^2)", {}, r"x\*\*2"),
        ("y ~ x", {"columns": {"weights": "flg"}}, "did you mean 'flag'"),
        ("y ~ x", {"columns": {"weights": [1, 2]}}, "weights has shape"),
        ("a ~ x", {}, "the outcome a is text"),
        ("log(y) ~ x", {}, "is not finite in row"),
        ("cbind(y, y, y) ~ x", {}, "two columns"),
    ],
)
def test_refusals(formula, options, message, data):
    def build():
        frame = ModelFrame(formula, data, **options)
        frame.response(frame.design())

    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": "new"}, "b is 'new' in row 0, but its levels are 'u', 'v', 'w'"),
        ({"a": "r"}, "strata is 'r' in row 0"),
        ({"x": np.nan}, "x is missing in row 0"),
        ({"x": "high"}, "x must be numeric"),
    ],
)
def test_new_rows_that_cannot_be_encoded(change, message, data):
    encoder = ModelFrame("y ~ x + b + strata(a)", data, specials=ALL).design().encoder
    with pytest.raises(ValueError, match=message):
        encoder.encode({"x": 1, "b": "u", "a": "p"} | change)


@pytest.mark.parametrize(
    "term", ["I(x - x.mean())", "I(x > np.median(x))", "I(z / max(z))", "bs(x.rank(), df=4)"]
)
def test_a_term_that_pools_rows_has_no_value_on_new_ones(term, data):
    design = ModelFrame(f"y ~ {term} + k.isin([1]) + np.where(x > 0, x, 0)", data).design()
    assert design.encoder.pooled == (term,)
    with pytest.raises(ValueError, match="depends on the other rows"):
        design.encoder.encode(data.head())


def test_an_outcome_may_lack_some_of_its_columns():
    data = {"a": [1, None, None, 4], "b": [None, 2, None, 5], "x": [1, 2, 3, None]}
    frame = ModelFrame("ends(a, b) ~ x", pd.DataFrame(data).convert_dtypes())
    assert not frame.complete().any()
    frame.tolerate_missing_outcome()
    ends = frame.evaluate_outcome(frame.design(), {"ends": lambda *ends: ends})
    assert_array_equal(ends, [[1, np.nan], [np.nan, 2]])


@pytest.mark.parametrize(
    ("right", "message"),
    [("C(k)", "5001 categories; the limit is 5000"), ("C(k // 70):C(k % 80)", "limit is 5000")],
)
def test_too_many_features_are_refused(right, message):
    with pytest.raises(ValueError, match=message):
        ModelFrame(f"y ~ {right}", {"y": np.ones(5001), "k": np.arange(5001)}).design()


def test_a_design_shares_no_memory_with_the_data():
    data = {"y": np.arange(3.0), "x": np.arange(3.0), "unused": object()}
    frame = ModelFrame("y ~ x + offset(x)", data, specials=ALL, columns={"weights": "y"})
    design = frame.design()
    arrays = design.matrix, design.offset, frame.response(design), frame.numbers("weights", design)
    assert not any(np.shares_memory(array, data[name]) for array in arrays for name in "xy")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I((x > 1) + flag + (x > 3))", [1, 1, 2, 2]),
        ("I(flag - x.isin([1, 2]))", [0, -1, 1, 0]),
        ("I(x > 1 and not flag or x == 1)", [1, 1, 0, 1]),
        ("I((x > 1) & ~flag)", [0, 1, 0, 1]),
        ("I(1 < x <= 3)", [0, 1, 1, 0]),
        ("ifelse(flag, x, -1)", [1, -1, 3, -1]),
    ],
)
def test_truths_behave_as_in_r(term, expected):
    data = {"y": np.ones(4), "x": np.arange(1, 5), "flag": [True, False, True, False]}
    design = ModelFrame(f"y ~ {term}", data).design()
    assert_array_equal(design.matrix[:, 0], expected)
    assert_array_equal(design.encoder.encode(data).matrix, design.matrix)
    with pytest.raises(ValueError, match="write `and` or `or`"):
        ModelFrame("y ~ I(y == 1 & flag)", data).design()


@pytest.mark.parametrize("name", ["g", "group", "class", "yield", "x.1", "x.10", "a b", "log", "é"])
def test_a_column_may_have_any_name(name):
    values = np.array([1.0, 2, 2, 4])
    data = {name: values, "x.100": values[::-1], "y": values}
    for written in {f"`{name}`", name.replace("a b", "`a b`")}:
        formula = f"{written} ~ I(log(x.100) + log({written})) + C({written}) + (1 | {written})"
        frame = ModelFrame(formula, data, specials=ALL)
        design = frame.design()
        assert_allclose(design.matrix.T, [np.log([4] * 4), values == 2, values == 4])
        assert (design.group.levels, frame.response(design).tolist()) == ((1, 2, 4), [1, 2, 2, 4])
        assert design.names[1].replace("`", "") == f"C({name})[T.2.0]"


def test_numbered_columns_and_a_tilde_in_the_outcome():
    data = pd.DataFrame(np.eye(3)).assign(alive=[True, False, True])
    frame = ModelFrame("I(~alive) ~ . - `2`", data)
    assert_array_equal(frame.design().matrix, np.eye(3, 2))
    assert_array_equal(frame.response(frame.design()), [0, 1, 0])


@pytest.mark.parametrize(
    ("outcome", "message"), [("sex", "sex == 'f'"), ("Surv(time, status == 2)", "takes no family")]
)
def test_an_outcome_that_is_no_number(outcome, message, pbc):
    frame = ModelFrame(f"{outcome} ~ age", pbc)
    with pytest.raises(ValueError, match=message):
        frame.response(frame.design())
