"""Results are immutable, readable, and open in later releases."""

import dataclasses
import pickle

import pandas as pd
import pytest
from likelihoods import PBC_FORMULA

import symdiv as sd
from symdiv.models import results

POINT = {"age": 50, "edema": 0, "albumin": 3.5, "bili": 1, "protime": 11}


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


def test_pickles_of_each_format_open_whole(pbc, data_folder):
    stored = [path.read_bytes() for path in data_folder.glob("results-format-*.pickle")]
    assert len(stored) == results.FORMAT
    for payload in [*stored, pickle.dumps(make_results(pbc))]:
        for opened, fresh in zip(pickle.loads(payload), make_results(pbc), strict=True):
            assert repr(opened) == repr(fresh)
            pd.testing.assert_frame_equal(opened.table, fresh.table, rtol=1e-8)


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
