import json

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def references(data_folder):
    return json.loads((data_folder / "model-references.json").read_text())


@pytest.fixture(scope="session")
def read(data_folder):
    return lambda name: pd.read_csv(data_folder / f"{name}.csv")
