"""This is the paper's figure 3: sampling on Covertype, across a switch from a logistic model to a kernel one."""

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
_NUMERIC = 10  # the other columns are 0 or 1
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
    """These are the pieces of the schedule that was fitted for `margin-power`."""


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
    fitted = candidates[
        int(np.argmax(accuracies("fit", [*candidates], settings.fit_trials, 1).mean(axis=1) @ discounts))
    ]
    schemes: dict[str, Schedule | None] = {
        "passive": None,
        "margin-logistic": ((2**62, 1, 0, 1),),
        "margin-kernel_logistic": (),
        "margin-naive_adaptive": ((settings.switch, 1, 0, 1),),
        "margin-power": fitted,
    }
    found = dict(zip(schemes, accuracies("trials", list(schemes.values()), settings.trials, 0), strict=True))
    utility = {name: band(trials @ discounts / discounts.sum()) for name, trials in found.items()}
    return {
        "settings": settings.model_dump(),
        "sizes": list(sizes),
        "curves": {name: trials.tolist() for name, trials in found.items()},
        "bands": {name: band(trials) for name, trials in found.items()},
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
    return list(product(before, [through(2**62, switch, end, first, 0, -1) for first in (0, 0.25)]))


def _pieces(schedule: Schedule) -> list[SchedulePiece]:
    return [SchedulePiece(until=until, a=a, b=b, alpha=alpha) for until, a, b, alpha in schedule]


def run_trial(data: _Data, run: tuple[Schedule | None, tuple[int, ...]]) -> list[float]:
    """Return test accuracy at each size. A trial's schemes share their holdout, first batch and kernel features."""
    from sklearn.decomposition import PCA
    from sklearn.kernel_approximation import RBFSampler
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    schedule, random = run[0], np.random.default_rng(run[1])
    holdout, free = np.split(random.permutation(len(data.classes)), [data.holdout])
    # Whitening, which needs no labels, lets each fit converge in a few steps.
    sampler = RBFSampler(gamma=_GAMMA, n_components=_COMPONENTS, random_state=int(random.integers(2**31)))
    kernel = make_pipeline(sampler, PCA(whiten=True, svd_solver="covariance_eigh")).fit(data.features[free[:10_000]])
    views = {"logistic": lambda rows: data.features[rows], "kernel": lambda rows: kernel.transform(data.features[rows])}
    models = {
        "logistic": LogisticRegression(solver="newton-cholesky"),
        "kernel": LogisticRegression(C=0.1, warm_start=True, tol=1e-3),
    }

    def logits(name: str, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        if name == "logistic":
            return models[name].decision_function(data.features[rows])
        # Folding the whitening into the weights spares a matrix product for every candidate.
        scales = np.sqrt(kernel[1].explained_variance_).clip(np.finfo(np.float32).eps)  # as PCA itself clips them
        weights = kernel[1].components_.T @ (models[name].coef_[0] / scales)
        return sampler.transform(data.features[rows]) @ weights - kernel[1].mean_ @ weights + models[name].intercept_

    tested = {name: view(holdout) for name, view in views.items()}
    seen = {name: np.empty((data.sizes[-1], rows.shape[1]), np.float32) for name, rows in tested.items()}
    labelled, new, accuracies = free[:0], np.arange(data.sizes[0]), []

    for size in data.sizes:
        for name, view in views.items():
            seen[name][len(labelled) : size] = view(free[new])
        labelled, free = np.concatenate([labelled, free[new]]), np.delete(free, new)
        current = "logistic" if size < data.switch else "kernel"
        share = 0.0 if schedule is None else weight_at(_pieces(schedule), size)
        scoring = {name: w for name, w in (("logistic", share), ("kernel", 1 - share)) if w and schedule is not None}
        with warnings.catch_warnings(action="ignore"):
            for name in sorted({current, *scoring}):
                models[name].fit(seen[name][:size], data.classes[labelled])
        accuracies.append(float(models[current].score(tested[current], data.classes[holdout])))
        new = random.choice(len(free), min(data.subset, len(free)), replace=False)
        if scoring and size < data.sizes[-1]:
            chance = sum(w * expit(logits(name, free[new])) for name, w in scoring.items())
            new = new[np.argsort(np.abs(chance - 0.5), kind="stable")]
        new = new[: data.sizes[0]]
    return accuracies
