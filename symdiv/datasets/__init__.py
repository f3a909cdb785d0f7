"""The public data that the two papers analyse, and stand-ins for what they did not publish."""

from importlib import resources

import pandas as pd

__all__ = ["load_cbpp", "load_nhanes", "load_pbc", "load_pbc4", "load_rwm498"]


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


def load_cbpp() -> pd.DataFrame:
    """Load new cases of bovine pleuropneumonia in 15 Ethiopian herds, over up to four periods.

    ``incidence`` counts the cases among ``size`` animals. The data is from Lesnoff et al. (2004),
    as ``cbpp`` in R's lme4 package (GPL 2 or later).
    """
    return _load("cbpp.csv")


def load_pbc4() -> pd.DataFrame:
    """Load serum bilirubin at 0, 6, 12 and 24 months, one row for each of 312 PBC patients.

    Of the 1,248 measurements, 210 are missing. The data is taken from ``pbcseq`` in R's survival
    package (LGPL 2 or later).
    """
    return _load("pbc4.csv")


def load_rwm498() -> pd.DataFrame:
    """Load yearly visits to a doctor from 1984 to 1988, one row for each of 498 people.

    They are the lowest ids of the German health panel ``rwm5yr`` in R's COUNT package (GPL 2).
    """
    return _load("rwm498.csv")
