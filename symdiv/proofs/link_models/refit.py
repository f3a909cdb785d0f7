"""Table 1, fitted again from the trial's data."""

from functools import cache

import pandas as pd

from symdiv.datasets import load_pbc
from symdiv.models import fit_survival
from symdiv.proofs.link_models.printed_table import COLUMNS, effects, table
from symdiv.proofs.logic import Steps, calculation, compares

POINT = {"age": 51.92, "log(albumin)": 1.26, "log(bili)": 0.26, "log(protime)": 2.36}


@cache
def _refitted_effects() -> pd.DataFrame:
    """Return β'z for each model and column. Each model is fitted to its own complete rows."""
    patients = load_pbc().query("status != 1")
    points = pd.DataFrame([POINT | {"edema": edema} for edema in (0, 1)], index=COLUMNS)
    rows = {}
    for model, terms in table()["terms"].items():
        formula = f"Surv(time, status == 2) ~ {terms}"
        coef = fit_survival(formula, patients, link="po", method="partial").coef
        rows[model] = points[coef.index] @ coef
    return pd.DataFrame(rows).T


@calculation("Table 1", relation="<")
def table_refitted(relation: str) -> Steps:
    """Fitting the 31 models again gives the printed effects to within 0.05.

    The fits are symdiv's, by modified partial likelihood, without the transplanted patients. The
    comparison includes the effect inferred for model 10 with edema, which the table omits.
    """
    for column in COLUMNS:
        largest = (_refitted_effects()[column] - effects(column).astype(float)).abs().max()
        says = f"With edema {column}, the largest difference is {relation} 0.05"
        yield compares(says, largest, relation, 0.05)
