"""Average the models of a ranking."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv.models.errors import check_choice
from symdiv.models.parallel import check_count
from symdiv.models.results import Result
from symdiv.models.survival.algebra import spread_evenly
from symdiv.models.survival.calibration import observed_curve
from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.estimator import Estimator
from symdiv.selection import curves
from symdiv.selection.effects import Effects
from symdiv.selection.enumeration import Members
from symdiv.selection.fitting import fit_batch, map_batches
from symdiv.selection.information import contrasts, mean_divergences
from symdiv.selection.mixture import FIGURES, entropy
from symdiv.selection.study import Array, Places, Study

if TYPE_CHECKING:
    from symdiv.selection.result import Ranking

#: The most models whose pairwise matrix is built. It then takes 200 MB.
MAX_PAIRWISE = 5000

_WEIGHTS = {"information": "information", "reverse": "reverse information"}


@dataclass(frozen=True, repr=False, eq=False)
class ModelAverage(Result):
    """Models with weights w_j that sum to 1. Get one from `Ranking.average`.

    Its divergences are taken where the ranking's are: at its point, or else averaged over the
    subjects that have every term.

    Attributes
    ----------
    ranking : Ranking
    weighting : {"information", "reverse", "aic", "bic"}
    """

    ranking: Ranking
    weighting: str
    _models: Places  # in the ranking, in the order of fitting
    _weights: Array
    _coefs: tuple[Array, NDArray[np.int32], NDArray[np.int32]]  # compressed sparse rows
    _subjects: Places
    _shares: Array

    def __len__(self) -> int:
        return len(self._models)

    @property
    def coef(self) -> pd.Series:
        """The averaged coefficients β_r = Σ w_j β_j, with 0 for a feature that a model lacks."""
        return self.table["coef"]

    @property
    def table(self) -> pd.DataFrame:
        """For each feature: `coef`, the weight of the models that hold it, and its mean there."""
        coefs = self._matrix
        sums = {"coef": self._weights @ coefs, "inclusion": self._weights @ (coefs != 0)}
        table = pd.DataFrame(sums, pd.Index(self.ranking._data.names, name="feature"))
        table = table.iloc[np.argsort(self.ranking._data.owners, kind="stable")]
        table = table.groupby("feature", sort=False).sum()
        return table.assign(coef_if_included=table["coef"] / table["inclusion"])

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that new subjects need, with those of the strata and the offset."""
        study = self.ranking._data
        encoders = [*(encoder for encoder, _ in study.sources), study.specials]
        return tuple({name: None for encoder in encoders for name in encoder.inputs})

    def models(self, top: int | None = None) -> pd.DataFrame:
        """Return the terms, weight and coefficients of the `top` models, heaviest first."""
        places = self._heaviest(top)
        coefs = pd.DataFrame(self._matrix[places].toarray(), columns=self.ranking._data.names)
        models = {
            "terms": self.ranking._names(self._models[places]),
            "weight": self._weights[places],
        }
        merged = coefs.T.groupby(level=0).sum().T[self.table.index]
        return pd.concat([pd.DataFrame(models), merged], axis=1)

    @property
    def information(self) -> float:
        """K(f_r : f_0), of the ranking's order, where f_r has the averaged coefficients."""
        points, shares = self._points()
        effects = np.einsum("j,ij->i", self._weights @ self._matrix, points)[None]
        return float(mean_divergences(self.ranking.link, self.ranking.order, effects, shares)[0][0])

    @property
    def entropy(self) -> float:
        """H(w), the entropy of the weights. Its exponential is the effective number of models."""
        return entropy(self._weights[self._weights > 0])

    def divergences(self, workers: int | None = None) -> pd.Series:
        """Return the mixture's Kullback-Leibler divergences, each followed by its upper bounds.

        The mixture is f_m = Σ w_j f_j, where the f_j are shifts of one baseline f_0, and f_r is the
        model with the averaged coefficients.

        ============================ ==============================================================
        K(f_m:f_0) ≤ Σ w K(f_j:f_0)  from the null
        K(f_m:f_r) ≤ Σ w K(f_j:f_r)  from the averaged model
        JS ≤ B, H(w)                 Jensen-Shannon, Σ w_j K(f_j:f_m); B is ΣΣ w_j w_k K(f_j:f_k)
        K(f_r:f_0)                   of the averaged model itself
        ============================ ==============================================================
        """
        held = np.flatnonzero(self._weights)
        values = self._effects(held).mixture(self._weights[held], workers)
        return pd.Series(values, FIGURES, name="nats")

    def pairwise(self, top: int | None = None, workers: int | None = None) -> pd.DataFrame:
        """Return K(f_j : f_k), of the ranking's order, with j down the rows and heaviest first.

        It has a row and a column for each of the `top` models, by default all, up to 5,000.
        """
        places = self._heaviest(top)
        if len(places) > MAX_PAIRWISE:
            raise ValueError(
                f"the pairwise matrix is limited to {MAX_PAIRWISE:,} models, and there are "
                f"{len(places):,}; give top (--top)"
            )
        values = self._effects(places).pairwise(self.ranking.order, workers)
        return pd.DataFrame(values, labels := self._labels(places), labels)

    def survival(
        self,
        data: object = None,
        times: ArrayLike | None = None,
        *,
        baseline: str = "fitted",
        workers: int | None = None,
    ) -> pd.DataFrame:
        """Return the averaged survival curve Σ w_j S_j(t), with a row for each time.

        Parameters
        ----------
        data : DataFrame or mapping, optional
            New subjects, each of which gets a column. By default there is one column, the mean
            curve of the study's subjects, in which a late entrant also stands for those like them
            who failed before they could enter.
        times : array_like, optional
            By default the event times, thinned to 500. After the last time that was observed in a
            stratum, a curve that has not reached zero is NaN.
        baseline : {"fitted", "null"}
            Each model's own fitted baseline, which is the one to predict with, or one for all:
            S_j is then the null model's curve shifted by θ_j, as in `divergences`.
        workers : int, optional
            As in `rank`.
        """
        study, times, subjects = self.ranking._data, self._times(times), self._new(data)
        shares, labels = (
            (self._population(), ["average"]) if data is None else (None, subjects.labels)
        )
        curves.check_size(len(labels), len(times))
        held = np.flatnonzero(self._weights > 1e-16 / len(self))
        question = self._weights[held], subjects, shares, times
        if check_choice("baseline", baseline, ("fitted", "null")) == "null":
            values = curves.shift_null(study, self._matrix[held], *question)
        else:
            values = curves.mix(
                study, self.ranking._members[self._models[held]], *question, workers
            )
        ends = curves.follow_up(study, subjects)
        return curves.tabulate(values, times, ends.max() if data is None else ends, labels)

    def model_survival(
        self,
        data: object = None,
        times: ArrayLike | None = None,
        *,
        top: int | None = None,
        workers: int | None = None,
    ) -> pd.DataFrame:
        """Return a column for each of the `top` models: its mean curve over `data`'s subjects.

        The arguments are as in `survival`, and the models are heaviest first.
        """
        study, times, subjects = self.ranking._data, self._times(times), self._new(data)
        places, count = self._heaviest(top), len(subjects.labels)
        curves.check_size(len(places), len(times))
        if not count:
            raise ValueError("the data has no rows to take the mean curves over")
        shares = self._population() if data is None else np.full(count, 1 / count)
        members = self.ranking._members[self._models[places]]
        values = curves.each(study, members, subjects, shares, times, workers)
        end = curves.follow_up(study, subjects).max()
        return curves.tabulate(values, times, end, self._labels(places))

    def kaplan_meier(self, times: ArrayLike | None = None) -> pd.Series:
        """Return the study's curve without features or strata; Turnbull's, if it has intervals."""
        study, times = self.ranking._data, self._times(times)
        values = observed_curve(study.outcome.take(study.complete), times)[None]
        name = "Kaplan-Meier" if study.outcome.after is None else "Turnbull"
        return curves.tabulate(values, times, study.outcome.time.max(), [name])[name]

    def thinned(
        self, models: int = 1000, subjects: int = 500, *, by_weight: bool = True
    ) -> ModelAverage:
        """Return a quicker approximation, with at most so many models and subjects.

        They are drawn at equal steps of cumulative weight, so the heavy ones are all kept. Without
        `by_weight`, the models count alike.
        """
        weights = self._weights if by_weight else np.full(len(self), 1 / len(self))
        kept, weights = _thin(self._heaviest(None), weights, check_count("models", models))
        features = self.ranking._data.matrix[self._subjects]
        order = np.argsort(np.einsum("ij,j->i", features, self._weights @ self._matrix))
        rows, shares = _thin(order, self._shares, check_count("subjects", subjects))
        return replace(
            self,
            _models=self._models[kept],
            _weights=weights,
            _coefs=_unpack(self._matrix[kept]),
            _subjects=self._subjects[rows],
            _shares=shares,
        )

    @property
    def heading(self) -> str:
        """What was averaged, and with which weights."""
        ranking, name = self.ranking, _WEIGHTS.get(self.weighting, self.weighting.upper())
        title = Estimator(ranking.link, ranking.method).title
        return (
            f"Average of {len(self)} of {len(ranking)} subsets in the {title}\n"
            f"Weighted by {name}; the heaviest has {self._weights.max():.3g}"
        )

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()

    @property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array(self._coefs, shape=(len(self), len(self.ranking._data.names)))

    def _heaviest(self, top: int | None) -> Places:
        return _heaviest(self._weights, top)

    def _labels(self, places: Places) -> list[str]:
        return [" + ".join(terms) for terms in self.ranking._names(self._models[places])]

    def _times(self, times: ArrayLike | None) -> Array:
        return curves.choose_times(self.ranking._data, times)

    def _new(self, data: object) -> Subjects:
        study = self.ranking._data
        return study.subjects(self._subjects) if data is None else study.read(data)

    def _population(self) -> Array:
        heaviest = self.ranking._members[self._models[self._heaviest(1)]]
        return curves.population_shares(self.ranking._data, heaviest, self._subjects, self._shares)

    def _effects(self, places: Places) -> Effects:
        return Effects(self.ranking.link, self._matrix[places], *self._points())

    def _points(self) -> tuple[Array, Array]:
        study = self.ranking._data
        rows = study.complete
        points, shares = contrasts(study, slice(None), study.matrix[rows], study.outcome.take(rows))
        if study.point is not None:
            return points, shares
        return points[np.searchsorted(rows, self._subjects)], self._shares


def average(ranking: Ranking, weighting: str, top: int | None, workers: int | None) -> ModelAverage:
    """Refit the models for their coefficients, which a ranking does not keep."""
    from scipy.sparse import vstack

    study, weights = ranking._data, ranking._weigh(weighting)
    if np.isnan(weights).all() or not ranking.nobs:
        raise ValueError(f"there are no {weighting} weights: {_why_not(ranking, weighting)}")
    models = np.flatnonzero(~np.isnan(weights))
    models = np.sort(models[_heaviest(weights[models], top)])
    coefs = vstack(list(map_batches(_coefficients, study, ranking._members[models], workers)))
    rows, shares = study.complete, study.outcome.case_weights[study.complete]
    weights = weights[models] / weights[models].sum()
    return ModelAverage(
        ranking, weighting, models, weights, _unpack(coefs), rows, shares / shares.sum()
    )


def _why_not(ranking: Ranking, weighting: str) -> str:
    if ranking._records["status"].all():
        return "no subset could be fitted"
    if not ranking.nobs:
        return "no row has every term"
    if weighting in _WEIGHTS:
        return "the total information is zero or infinite; try another order or weighting"
    return 'the subsets have different rows; rank them with missing="common"'


def _coefficients(study: Study, members: Members) -> Any:
    from scipy.sparse import csr_array

    coefs = np.zeros((len(members), len(study.names)))
    for fits in fit_batch(study, members):
        coefs[fits.places[:, None], fits.columns] = fits.coefs
    return csr_array(coefs)


def _unpack(matrix: Any) -> tuple[Array, NDArray[np.int32], NDArray[np.int32]]:
    return matrix.data, matrix.indices, matrix.indptr


def _heaviest(weights: Array, top: int | None) -> Places:
    return np.argsort(-weights, kind="stable")[: None if top is None else check_count("top", top)]


def _thin(order: Places, weights: Array, count: int) -> tuple[Places, Array]:
    """Return at most `count` places, spread evenly over the weight along `order`, with weights."""
    if len(order) <= count:
        return np.arange(len(order)), weights
    places, times = np.unique(spread_evenly(order, weights, count), return_counts=True)
    return places, times / count
