"""The paper's figure 3: sampling on Covertype, across a switch from a logistic model to a kernel one."""

import warnings
from dataclasses import dataclass
from itertools import product
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rayal.errors import InputError, importing_for
from rayal.execution.runner import Runner
from rayal.models.spec import ALONE
from rayal.settings.training import SchedulePiece, weight_at
from rayal.simulation.settings import Covtype
from rayal.stats.uncertainty import Band, band

_COMPONENTS, _GAMMA = 400, 0.1
_NEVER = 2**62  # the end of a schedule's last piece
_NUMERIC = 10  # the other columns are 0 or 1
Rows = NDArray[np.int64]
Schedule = tuple[tuple[int, float, float, float], ...]
"""A schedule gives the logistic model's share of the scorer, as pieces of until, a, b and alpha."""


class CovtypeResult(TypedDict):
    """What the experiment found. Each mapping but the settings is keyed by the scheme's name."""

    settings: dict[str, float]
    sizes: list[int]
    curves: dict[str, list[list[float]]]
    """Each trial has its test accuracy at each size."""
    bands: dict[str, Band[list[float]]]
    utility: dict[str, Band[float]]
    ranking: list[str]
    schedule: list[dict[str, float]]
    """The pieces of the schedule that was fitted for `margin-power`."""


@dataclass(frozen=True)
class _Data:
    """What all the trials share."""

    features: NDArray[np.float32]
    classes: NDArray[np.bool_]
    sizes: tuple[int, ...]
    subset: int
    holdout: int
    switch: int


def simulate(
    features: NDArray[np.float32], classes: NDArray[np.bool_], settings: Covtype, runner: Runner
) -> CovtypeResult:
    """Fit the mixing schedule on trials of its own, then compare the five schemes."""
    with importing_for("This simulation", extra="covtype"):
        import sklearn  # noqa: F401
    sizes = tuple(settings.n * number for number in range(1, settings.rounds + 1))
    if len(classes) < settings.holdout + sizes[-1] or settings.subset < settings.n:
        raise InputError(
            f"{len(classes):,} rows are too few for the holdout and {settings.rounds} rounds. Lower --rounds."
        )
    numeric = features[:, :_NUMERIC]
    numeric[:] = (numeric - numeric.mean(axis=0)) / np.maximum(numeric.std(axis=0), 1e-9)
    data = _Data(features, classes, sizes, settings.subset, settings.holdout, settings.switch)
    discounts = settings.rho ** np.arange(settings.rounds)

    def accuracies(step: str, schedules: list[Schedule | None], trials: int, stream: int) -> NDArray[np.float64]:
        runs = [(schedule, (settings.seed, stream, trial)) for schedule in schedules for trial in range(trials)]
        done = dict(runner.map(step, run_trial, data, runs, ALONE))  # they change the warnings' filters
        return np.array([done[index] for index in range(len(runs))]).reshape(len(schedules), trials, -1)

    candidates = _candidates(settings)
    mean_curves = accuracies("fit", [*candidates], settings.fit_trials, 1).mean(axis=1)
    fitted = candidates[int(np.argmax(mean_curves @ discounts))]
    schemes: dict[str, Schedule | None] = {
        "passive": None,
        "margin-logistic": ((_NEVER, 1, 0, 1),),
        "margin-kernel_logistic": (),
        "margin-naive_adaptive": ((settings.switch, 1, 0, 1),),
        "margin-power": fitted,
    }
    curves = dict(zip(schemes, accuracies("trials", list(schemes.values()), settings.trials, 0), strict=True))
    utility = {name: band(trials @ discounts / discounts.sum()) for name, trials in curves.items()}
    return {
        "settings": settings.model_dump(),
        "sizes": list(sizes),
        "curves": {name: trials.tolist() for name, trials in curves.items()},
        "bands": {name: band(trials) for name, trials in curves.items()},
        "utility": utility,
        "ranking": sorted(utility, key=lambda name: -utility[name]["mean"]),
        "schedule": [piece.model_dump() for piece in _pieces(fitted)],
    }


def _candidates(settings: Covtype) -> list[Schedule]:
    """List the schedules to try: a power law through chosen weights before the switch, and another after it."""

    def through(
        until: int, start: int, end: int, first: float, last: float, alpha: float
    ) -> tuple[int, float, float, float]:
        slope = (last - first) / (max(end, start + 1) ** alpha - start**alpha)
        return until, first - slope * start**alpha, slope, alpha

    switch, end = settings.switch, settings.n * settings.rounds
    before = [
        through(switch, settings.n, switch, *form) for form in ((1, 0, 2), (1, 0, 0.5), (0.5, 0.25, 1), (0.5, 0, 1))
    ]
    return list(product(before, [through(_NEVER, switch, end, first, 0, -1) for first in (0, 0.25)]))


def _pieces(schedule: Schedule) -> list[SchedulePiece]:
    return [SchedulePiece(until=until, a=a, b=b, alpha=alpha) for until, a, b, alpha in schedule]


class _Learners:
    """One trial's two models: a logistic regression on the features, and one on random kernel features."""

    def __init__(self, data: _Data, holdout: Rows, unlabelled: Rows, seed: int) -> None:
        from sklearn.decomposition import PCA
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        self._data = data
        self._sampler = RBFSampler(gamma=_GAMMA, n_components=_COMPONENTS, random_state=seed)
        # Whitening, which needs no labels, lets each fit converge in a few steps.
        self._whitening = PCA(whiten=True, svd_solver="covariance_eigh")
        self._kernel = make_pipeline(self._sampler, self._whitening).fit(data.features[unlabelled[:10_000]])
        self._models = {
            "logistic": LogisticRegression(solver="newton-cholesky"),
            "kernel": LogisticRegression(C=0.1, warm_start=True, tol=1e-3),
        }
        self._holdout = holdout
        self._holdout_inputs = {name: self._inputs(name, holdout) for name in self._models}
        self._labelled = holdout[:0]
        self._labelled_inputs = {
            name: np.empty((data.sizes[-1], inputs.shape[1]), np.float32)
            for name, inputs in self._holdout_inputs.items()
        }

    def label(self, rows: Rows) -> None:
        start = len(self._labelled)
        for name, inputs in self._labelled_inputs.items():
            inputs[start : start + len(rows)] = self._inputs(name, rows)
        self._labelled = np.concatenate([self._labelled, rows])

    def fit(self, name: str) -> None:
        inputs = self._labelled_inputs[name][: len(self._labelled)]
        with warnings.catch_warnings(action="ignore"):
            self._models[name].fit(inputs, self._data.classes[self._labelled])

    def accuracy(self, name: str) -> float:
        return float(self._models[name].score(self._holdout_inputs[name], self._data.classes[self._holdout]))

    def logits(self, name: str, rows: Rows) -> NDArray[np.float64]:
        model, features = self._models[name], self._data.features[rows]
        if name == "logistic":
            return model.decision_function(features)
        # Folding the whitening into the weights spares a matrix product for every candidate.
        whitening = self._whitening
        scales = np.sqrt(whitening.explained_variance_).clip(np.finfo(np.float32).eps)  # as PCA itself clips them
        weights = whitening.components_.T @ (model.coef_[0] / scales)
        return self._sampler.transform(features) @ weights - whitening.mean_ @ weights + model.intercept_

    def _inputs(self, name: str, rows: Rows) -> NDArray[np.float32]:
        features = self._data.features[rows]
        return features if name == "logistic" else self._kernel.transform(features)


def run_trial(data: _Data, run: tuple[Schedule | None, tuple[int, ...]]) -> list[float]:
    """Return test accuracy at each size. A trial's schemes share their holdout, first batch and kernel features."""
    schedule, seed = run
    random = np.random.default_rng(seed)
    holdout, unlabelled = np.split(random.permutation(len(data.classes)), [data.holdout])
    learners = _Learners(data, holdout, unlabelled, int(random.integers(2**31)))
    batch_size = data.sizes[0]
    batch = np.arange(batch_size)  # places among the unlabelled rows
    accuracies = []
    for size in data.sizes:
        learners.label(unlabelled[batch])
        unlabelled = np.delete(unlabelled, batch)
        measured = "logistic" if size < data.switch else "kernel"
        shares = _shares_in_scorer(schedule, size)
        for name in sorted({measured, *shares}):
            learners.fit(name)
        accuracies.append(learners.accuracy(measured))

        subset = random.choice(len(unlabelled), min(data.subset, len(unlabelled)), replace=False)
        if shares and size < data.sizes[-1]:
            chances = sum(share * expit(learners.logits(name, unlabelled[subset])) for name, share in shares.items())
            subset = subset[np.argsort(np.abs(chances - 0.5), kind="stable")]
        batch = subset[:batch_size]
    return accuracies


def _shares_in_scorer(schedule: Schedule | None, size: int) -> dict[str, float]:
    """Return the share of each model that has one. With no schedule there is no scorer, and the batch is random."""
    if schedule is None:
        return {}
    logistic = weight_at(_pieces(schedule), size)
    return {name: share for name, share in (("logistic", logistic), ("kernel", 1 - logistic)) if share}
