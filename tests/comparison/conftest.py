import json

import pandas as pd
import pytest

import symdiv as sd


@pytest.fixture(scope="session")
def references(data_folder):
    return json.loads((data_folder / "model-references.json").read_text())


@pytest.fixture(scope="session")
def articles(data_folder):
    return pd.read_csv(data_folder / "biochemists.csv")


@pytest.fixture(scope="session")
def nhanes_fits():
    stays = sd.datasets.load_nhanes()
    return {f: sd.fit("y ~ 1", stays, f, weights="count") for f in ("negbin", "zip", "poisson")}


@pytest.fixture(scope="session")
def growth_fits(data_folder):
    """Example 3's pair: two classes, with and without covariates for membership."""
    wide = pd.read_csv(data_folder / "pbc4.csv")
    data = pd.wide_to_long(wide, "bili", "id", "month").reset_index().eval("t = month / 12")
    arguments = ("log(bili) ~ t + I(t**2)", data, "id", "t")
    terms = "male + age10 + dpca + hepato + edema", None
    return [sd.fit_trajectories(*arguments, membership=each, starts=10) for each in terms]
