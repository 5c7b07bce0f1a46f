"""The charts of a campaign's report, as SVG."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from rayal.campaign.analysis.report_facts import Change, SeriesFacts
from rayal.campaign.curves.units import Unit
from rayal.report.style import COLOURS, GREY, UNITS, as_svg, banded, canvas

_ARMS = {"active": ("active (chosen)", COLOURS[0]), "passive": ("passive (random)", COLOURS[1])}


def learning_curves(series: SeriesFacts, unit: Unit, changes: Sequence[Change]) -> str:
    """Draw each arm's F1 against what it has bought, with a numbered line at each change."""
    figure, [axes] = canvas()
    for arm, (name, colour) in _ARMS.items():
        if points := [point for point in series["points"] if point["arm"] == arm]:
            x, y, low, high = zip(*((p[unit], p["word_f1"], p["low"], p["high"]) for p in points), strict=True)
            banded(axes, x, y, low, high, name, colour)
    sizes = {point["round"]: point[unit] for point in series["points"] if point["arm"] == "active"}
    for after in {change["after_round"] for change in changes} & sizes.keys():
        numbers = ",".join(str(n) for n, change in enumerate(changes, 1) if change["after_round"] == after)
        axes.axvline(sizes[after], color=GREY, linestyle=":", linewidth=1.2)
        axes.text(sizes[after], 1.01, f"[{numbers}]", transform=axes.get_xaxis_transform(), ha="center", color=GREY)
    if unit == "hours":
        axes.xaxis.set(major_locator=MaxNLocator(6), major_formatter="{x:g}")
    axes.set(xlabel=UNITS[unit], ylabel="Test word F1")
    if _has_control(series):
        axes.legend(frameon=False, loc="lower right")
    return as_svg(figure)


def lead(series: SeriesFacts) -> str:
    """Draw the active arm's lead over the passive arm, round by round."""
    figure, [axes] = canvas()
    x, y, low, high = zip(*((d["round"], d["lead"], d["low"], d["high"]) for d in series["differences"]), strict=True)
    axes.axhline(0, color=GREY, linewidth=1)
    banded(axes, x, y, low, high, "", COLOURS[2])
    axes.set(xlabel="After round", ylabel="Active minus passive F1")
    return as_svg(figure)


def replicas(series: SeriesFacts) -> str:
    """Draw every replica's validation F1 as a dot, round by round."""
    figure, [axes] = canvas()
    for shift, (arm, (name, colour)) in zip((-0.1, 0.1), _ARMS.items(), strict=True):
        dots = [(p["round"] + shift, f1) for p in series["points"] if p["arm"] == arm for f1 in p["replica_f1"]]
        if dots:
            axes.scatter([x for x, _ in dots], [y for _, y in dots], s=12, color=colour, alpha=0.6, label=name)
    axes.margins(x=0.1)
    axes.set(xlabel="After round", ylabel="Validation word F1")
    if _has_control(series):
        axes.legend(loc="best")
    return as_svg(figure)


def _has_control(series: SeriesFacts) -> bool:
    return any(point["arm"] == "passive" for point in series["points"])
