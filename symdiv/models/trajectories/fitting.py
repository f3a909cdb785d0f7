"""Fit a mixture of trajectories to long data."""

from __future__ import annotations

import warnings
from typing import Any

from numpy.typing import ArrayLike

from symdiv.models.errors import ConvergenceWarning, check_choice
from symdiv.models.parallel import check_count, check_workers
from symdiv.models.trajectories.families import FAMILIES
from symdiv.models.trajectories.inputs import MAX_CLASSES, check_estimable, read_panel
from symdiv.models.trajectories.model import Model
from symdiv.models.trajectories.result import TrajectoryFit
from symdiv.models.trajectories.search import Search


def fit_trajectories(
    formula: str,
    data: object,
    subject: str | ArrayLike,
    time: str | ArrayLike,
    classes: int = 2,
    family: str = "normal",
    membership: str | None = None,
    *,
    weights: str | ArrayLike | None = None,
    offset: str | ArrayLike | None = None,
    starts: int | None = None,
    seed: Any = 0,
    workers: int | None = None,
) -> TrajectoryFit:
    """Fit latent classes of subjects, each with a curve of its own, by maximum likelihood.

    Parameters
    ----------
    formula : str
        ``outcome ~ terms``, whose coefficients all differ by class. Terms after ``|`` are those of
        the logit of a zero, which otherwise has the same terms. ``offset(x)`` is an offset.
    data : DataFrame or mapping
        A row for each subject and time. Rows with a missing value are dropped and counted, and
        their subject's other rows are kept, as is right for outcomes missing at random.
    subject, time : str or array_like
        Columns' names, or values. Times are numbers. The normal and two-part families have a
        variance for each, and take at most 30 different ones.
    classes : int
        From 1 to 20. They are numbered from the lowest mean curve to the highest.
    family : str
        "normal" is a growth mixture, with one unstructured covariance for all classes. In the
        others a subject's outcomes are independent given the class: "poisson", "zip",
        "hurdle-poisson", "two-part" (zero, or else normal) and "rounded-two-part" (zero, or else
        a normal value rounded to a whole number from 1 up).
    membership : str, optional
        The terms of a multinomial logit for the class, constant within each subject.
    weights : str or array_like, optional
        How many times each subject was observed, the same in all of its rows.
    offset : str or array_like, optional
        Added to the first part's predictor.
    starts : int, optional
        The number of random starts. By default there are 20, and up to 300 if they disagree.
    seed : optional
        Anything that `numpy.random.default_rng` takes.
    workers : int, optional
        The number of threads, by default one for each usable CPU. It has no effect on the result.

    Examples
    --------
    >>> import numpy as np, symdiv as sd
    >>> person, week = np.divmod(np.arange(1000), 5)
    >>> slope = np.where(person < 150, 0, 2)
    >>> y = slope * week + np.random.default_rng(1).normal(size=1000)
    >>> data = {"person": person, "week": week, "y": y}
    >>> fit = sd.fit_trajectories("y ~ week", data, "person", "week", classes=2)
    >>> fit.shares.round(2).tolist(), fit.coef["week"].round().abs().tolist()
    ([0.75, 0.25], [0.0, 2.0])
    """
    check_choice("family", family, FAMILIES)
    if (classes := check_count("classes", classes)) > MAX_CLASSES:
        raise ValueError(f"{classes} classes are too many; the limit is {MAX_CLASSES}")
    starts = None if starts is None else check_count("starts", starts)
    workers = check_workers(workers)

    columns = {"subject": subject, "time": time, "weights": weights, "offset": offset}
    panel, source = read_panel(formula, data, family, membership, columns)
    weighted = panel.reweighted(panel.weights)
    check_estimable(family, weighted, classes)
    model = Model.of_panel(family, weighted, source.names)
    solution = Search(model, panel, classes).explore(starts, seed, workers)
    fit = TrajectoryFit(model, panel, source, solution)
    if not fit.converged:
        warnings.warn(f"the fit did not converge: {fit.flags[0]}", ConvergenceWarning, stacklevel=2)
    return fit
