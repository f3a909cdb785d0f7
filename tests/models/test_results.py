"""Results are immutable, readable, and open in later releases."""

import dataclasses
import io
import pickle

import pandas as pd
import pytest
from likelihoods import PBC_FORMULA
from stored import make_objects, readings

import symdiv as sd
from symdiv.models import results

POINT = {"age": 50, "edema": 0, "albumin": 3.5, "bili": 1, "protime": 11}
PICKLED_MODULES = {
    "builtins",
    "functools",
    "symdiv",
    "symdiv.divergence.copulas",
    "symdiv.divergence.derived.equilibrium",
    "symdiv.divergence.derived.linked",
    "symdiv.divergence.links",
    "symdiv.models.encoder",
}


def make_results(pbc):
    return sd.fit_survival(PBC_FORMULA, pbc), sd.rank(PBC_FORMULA, pbc, at=POINT)


def test_results_cannot_be_changed(pbc):
    fit, ranking = make_results(pbc)
    coef, table = fit.coef, ranking.table
    coef.iloc[0] = table.loc[0, "information"] = -1
    assert fit.coef.iloc[0] > 0
    assert ranking.table.loc[0, "information"] > 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.loglik = 0


def test_pickles_of_format_1_open_whole(pbc, data_folder):
    stored = pickle.loads((data_folder / "results-format-1.pickle").read_bytes())
    for opened, fresh in zip(stored, make_results(pbc), strict=True):
        assert repr(opened) == repr(fresh)
        pd.testing.assert_frame_equal(opened.table, fresh.table, rtol=1e-8)


@pytest.mark.parametrize("version", range(2, results.FORMAT + 1))
def test_pickles_of_later_formats_open_whole(version, data_folder):
    stored = pickle.loads((data_folder / f"results-format-{version}.pickle").read_bytes())
    for name, (item, said) in stored.items():
        found = readings(name, item)
        for key, values in said.items():
            pd.testing.assert_series_equal(pd.Series(found[key]), pd.Series(values), rtol=1e-9)
        assert repr(item)


def test_the_stored_format_has_todays_fields_and_public_names(data_folder):
    class Public(pickle.Unpickler):
        def find_class(self, module, name):
            assert module in PICKLED_MODULES or module.startswith("numpy"), (module, name)
            return super().find_class(module, name)

    fresh = Public(io.BytesIO(pickle.dumps(make_objects()))).load()
    stored = pickle.loads((data_folder / f"results-format-{results.FORMAT}.pickle").read_bytes())
    kinds = {getattr(sd, name) for name in sd.__all__ if isinstance(getattr(sd, name), type)}
    assert {kind for kind in kinds if issubclass(kind, results.Result)} <= set(
        map(type, fresh.values())
    )
    for name, item in fresh.items():
        if isinstance(item, results.Result):
            assert item.__getstate__()[1].keys() == stored[name][0].__getstate__()[1].keys(), name


def test_a_pickle_from_a_later_release_is_refused(pbc, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(results, "FORMAT", results.FORMAT + 1)
        payload = pickle.dumps(make_results(pbc))
    with pytest.raises(ValueError, match="later symdiv"):
        pickle.loads(payload)


def test_names_stay_text_in_html(pbc):
    data = pbc.rename(columns={"age": "<b>age"})
    formula = "Surv(time, status == 2) ~ `<b>age`"
    for result in (sd.fit_survival(formula, data), sd.rank(formula, data, at={"<b>age": 1})):
        assert "&lt;b&gt;age" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
