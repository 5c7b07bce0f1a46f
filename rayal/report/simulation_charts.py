"""The simulations' charts, as PNG."""

from collections.abc import Sequence
from itertools import cycle
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from rayal.report.style import COLOURS, GREY, UNITS, as_png, banded, canvas
from rayal.simulation.covtype import CovtypeResult
from rayal.simulation.paper import PaperFigure
from rayal.simulation.segmentation import SegmentationResult
from rayal.stats.uncertainty import Band

_PAPER_UNITS: tuple[Literal["sentences", "code_points"], ...] = ("sentences", "code_points")
_RANDOM_FIRST = (COLOURS[1], COLOURS[0], *COLOURS[2:])
"""Random sampling is drawn first, and takes the passive arm's colour."""
_EFFORT = {
    "items": "Items answered",
    "code_points": "Code points shown, context included",
    "corrections": "Corrections needed",
    "hours": "Hours, by the cost model",
}
_TITLES = {
    "1a": "1(a): chosen by the perceptron, training the perceptron",
    "1b": "1(b): the same sentences, training the network",
    "2": "2: after the switch and the revision, on the network",
}


def strategies(result: SegmentationResult) -> bytes:
    """Draw each strategy's mean learning curve, with a panel for each measure of effort."""
    figure, row = canvas(len(_EFFORT), width=3.3, height=3.9)
    for axes, (unit, label) in zip(row, _EFFORT.items(), strict=True):
        for (name, bands), colour in zip(result["bands"].items(), cycle(_RANDOM_FIRST), strict=False):
            _mean_curve(axes, bands[unit]["mean"], bands["word_f1"], name, colour)
        axes.axhline(result["bands"]["random"]["word_f1"]["mean"][-1], color=GREY, linestyle=":", linewidth=1)
        axes.set_xlabel(label)
    row[-1].xaxis.set(major_locator=MaxNLocator(6), major_formatter=ScalarFormatter())  # hours need not be whole
    cost = result["cost_model"]
    figure.supxlabel(
        f"The dotted line is random's final F1. Hours assume {cost['per_item']:g} s an item, "
        f"{cost['per_code_point']:g} s a code point shown and {cost['per_correction']:g} s a correction.",
        fontsize="medium",
        color=GREY,
    )
    row[0].set_ylabel(_label("Test word F1", result["settings"]["trials"]))
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return as_png(figure)


def paper_figure(name: str, facts: PaperFigure) -> bytes:
    """Draw both arms' curves, as the paper's figure of this name does."""
    figure, row = canvas(2)
    for axes, unit in zip(row, _PAPER_UNITS, strict=True):
        for (arm, points), colour in zip(facts["curves"].items(), COLOURS, strict=False):
            axes.plot(
                [p[unit] for p in points], [p["word_f1"] for p in points], "o-", color=colour, label=arm, markersize=4
            )
        axes.set_xlabel(UNITS[unit])
    row[0].set_ylabel("Test word F1")
    row[0].legend(frameon=False, loc="lower right")
    figure.suptitle(f"Figure {_TITLES[name]}")
    return as_png(figure)


def covtype(result: CovtypeResult) -> bytes:
    """Draw each scheme's mean accuracy on Covertype, and mark the switch of model."""
    figure, [axes] = canvas(width=7.5, height=4.2)
    for (name, band), colour in zip(result["bands"].items(), _RANDOM_FIRST, strict=False):
        _mean_curve(axes, result["sizes"], band, name, colour)
    if result["settings"]["switch"] <= result["sizes"][-1]:
        axes.axvline(result["settings"]["switch"], color=GREY, linestyle=":", label="switch to kernel_logistic")
    axes.set(xlabel="Labelled examples", ylabel=_label("Test accuracy", result["settings"]["trials"]))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return as_png(figure)


def _mean_curve(axes: Axes, x: Sequence[float], band: Band[list[float]], name: str, colour: str) -> None:
    """Draw the trials' mean inside its band. One trial has no band."""
    mean = band["mean"]
    banded(axes, x, mean, band["low"] or mean, band["high"] or mean, name, colour)


def _label(measure: str, trials: object) -> str:
    return measure if trials == 1 else f"{measure}, mean of {trials} trials, 95% band"
