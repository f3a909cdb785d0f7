import numpy as np
import pandas as pd
import pytest
from panels import simulated

import symdiv as sd
from symdiv.models.trajectories.families import FAMILIES


@pytest.fixture(scope="session")
def bilirubin(data_folder):
    wide = pd.read_csv(data_folder / "pbc4.csv")
    data = pd.wide_to_long(wide, "bili", i="id", j="month").reset_index()
    return data.assign(t=data.month / 12, y=np.log(data.bili))


@pytest.fixture(scope="session")
def visits(data_folder):
    wide = pd.read_csv(data_folder / "rwm498.csv")
    data = pd.wide_to_long(wide, "y", i="id", j="year").reset_index()
    return data.assign(t=(data.year - 1986) / 2)


@pytest.fixture(scope="session", params=FAMILIES)
def case(request):
    """Simulated data from each family, and the model that `panels` writes out."""
    data = simulated(request.param)
    return data, sd.fit_trajectories("y ~ t + offset(o)", data, "id", "t", 2, request.param, "x")
