"""The public data sets that the two papers analyse."""

from importlib import resources

import pandas as pd

__all__ = ["load_nhanes", "load_pbc"]


def _load(name: str) -> pd.DataFrame:
    with resources.files(__name__).joinpath(name).open("rb") as file:
        return pd.read_csv(file)


def load_pbc() -> pd.DataFrame:
    """Load the Mayo Clinic trial in primary biliary cirrhosis, one row for each of 418 patients.

    ``time`` is in days, and ``status`` is 0 for censored, 1 for a transplant and 2 for death.
    The data is ``pbc`` from R's survival package (LGPL 2 or later).
    """
    return _load("pbc.csv")


def load_nhanes() -> pd.DataFrame:
    """Load hospital stays in NHANES 2003-04 (CDC), as a frequency table of 10,117 people."""
    return _load("nhanes.csv")
