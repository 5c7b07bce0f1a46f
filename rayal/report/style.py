"""All charts share this style. Users' text never goes in one: it stays in the page, where it is escaped."""

import io
import re
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""
GREY = "#6b7280"
UNITS = {
    "sentences": "Sentences bought",
    "code_points": "Code points bought",
    "gaps": "Gaps labelled",
    "corrections": "Corrections made",
    "hours": "Hours of work",
    "money": "Cost",
}


def canvas(columns: int = 1, width: float = 4.4, height: float = 3.1) -> tuple[Figure, list[Axes]]:
    """Start a chart with a row of axes that share their vertical scale."""
    figure = Figure((width * columns, height), layout="constrained")
    row = list(figure.subplots(1, columns, squeeze=False, sharey=True)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure, row


def banded(
    axes: Axes,
    x: Sequence[float],
    y: Sequence[float],
    low: Sequence[float],
    high: Sequence[float],
    name: str,
    colour: str,
) -> None:
    """Draw a curve inside its band of uncertainty."""
    axes.plot(x, y, "o-", color=colour, label=name, markersize=3.5, linewidth=1.6)
    if len(x) > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    else:
        axes.vlines(x, low, high, color=colour, alpha=0.3, linewidth=6)


def as_svg(figure: Figure) -> str:
    """Return the chart as SVG to put inside HTML, which needs no prologue or namespaces."""
    out = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rayal"}):
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = out.getvalue()
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :])


def as_png(figure: Figure) -> bytes:
    """Return the chart as a PNG file."""
    out = io.BytesIO()
    figure.savefig(out, format="png", dpi=130, metadata={"Software": None})
    return out.getvalue()
