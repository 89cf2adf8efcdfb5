"""The charts of the reports, drawn by Matplotlib as inline SVG."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import cycle
from typing import cast

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from scoring.measures import Estimate
from scoring.studies.reports.report import UNDEFINED, Chart, decimal, percent, with_interval

COLOURS = ("#0d8378", "#8558d6", "#3570e0", "#bb4787", "#b06c0a", "#6b7684", "#4d8420", "#c23a3a")
"""The first five are the site's for FLM, the transformer, the SVM, the reference component and raters."""
GREY = "#8a95a3"
"""Shows on a light page and on a dark one. The page's style sheet colours the text."""
MAX_NAME = 28
SETTINGS = {
    "svg.fonttype": "none",  # Text stays text, so the browser shows every script.
    "svg.hashsalt": "omethi",  # The same figures give the same file.
    "text.parse_math": False,
    "font.size": 9,
    "font.family": "DejaVu Sans",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": f"{GREY}55",
    "xtick.bottom": False,
    "ytick.left": False,
}
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
styled = style.context(["default", SETTINGS])


@dataclass(frozen=True)
class Axis:
    """An end that is left open fits the data."""

    title: str
    percent: bool = False
    low: float | None = None
    high: float | None = None

    def write(self, value: float | None) -> str:
        return percent(value) if self.percent else decimal(value)


@styled
def line_chart(
    caption: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    x: Axis,
    y: Axis,
    *,
    rule: tuple[str, float] | None = None,
    marks: Sequence[tuple[str, float, float]] = (),
    note: str = "",
) -> Chart:
    """A line for each series. `rule` is a named level, such as the target, and `marks` are named points."""
    axes, colours = _axes(), _colours(series)
    for name, points in series.items():
        axes.plot(*np.reshape(points, (-1, 2)).T, color=colours[name], clip_on=False)
    if rule:
        axes.axhline(rule[1], color=GREY, linestyle="--")
        axes.annotate(rule[0], (0, rule[1]), (4, 4), xycoords=("axes fraction", "data"), textcoords="offset points")
    for name, a, b in marks:
        _dot(axes, a, b, GREY)
        axes.annotate(name, (a, b), (-6, -10), textcoords="offset points", ha="right", annotation_clip=False)
    return Chart(caption, _svg(axes, x, y), colours, note)


@styled
def scatter_chart(
    caption: str, series: Mapping[str, Sequence[tuple[str, float, float]]], x: Axis, y: Axis, *, note: str = ""
) -> Chart:
    """Named points, with the diagonal on which the two figures are equal."""
    axes, colours = _axes(), _colours(series)
    tips = {
        _dot(axes, a, b, colours[group]): f"{name}: {x.write(a)}, {y.write(b)}"
        for group, points in series.items()
        for name, a, b in points
    }
    ends = min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim())
    axes.plot(ends, ends, color=GREY, linestyle="--", zorder=1)
    axes.set(box_aspect=1, anchor="W", xlim=ends, ylim=ends)
    return Chart(caption, _svg(axes, x, y, tips), colours, note)


@styled
def bar_chart(caption: str, bars: Mapping[str, Estimate], axis: Axis, *, note: str = "") -> Chart:
    """A bar from zero for each estimate, with a whisker for its interval."""
    axes, tips = _rows(list(bars)), {}
    for row, (name, bar) in enumerate(bars.items()):
        axes.text(1.09, row, axis.write(bar.value), ha="right", va="center", transform=axes.get_yaxis_transform())
        (shape,) = axes.barh(row, bar.value or 0, 0.6, color=COLOURS[0], alpha=0.45)
        tips[shape] = f"{name}: {with_interval(bar, axis.write)}"
        if bar.low is not None and bar.high is not None:
            axes.plot([bar.low, bar.high], [row, row], color=COLOURS[0], marker="|")
    return Chart(caption, _svg(axes, axis, tips=tips), note=note)


@styled
def strip_chart(caption: str, strips: Mapping[str, Sequence[tuple[str, float]]], axis: Axis) -> Chart:
    """A row of named points for each group. Neighbouring points are staggered, so that none hides another."""
    axes = _rows(list(strips))
    tips = {
        _dot(axes, value, row + offset, colour): f"{name}: {axis.write(value)}"
        for row, (points, colour) in enumerate(zip(strips.values(), cycle(COLOURS)))
        for (name, value), offset in zip(sorted(points, key=lambda point: point[1]), cycle((0, -0.2, 0.2)))
    }
    return Chart(caption, _svg(axes, axis, tips=tips))


@styled
def share_chart(caption: str, rows: Mapping[str, Sequence[float | None]], legend: Sequence[str]) -> Chart:
    """A bar for each row, divided into shares in the order of `legend`."""
    axes, colours, tips = _rows(list(rows)), _colours(legend), {}
    for row, shares in enumerate(rows.values()):
        left = 0.0
        for name, share in zip(legend, shares, strict=True):
            if share:
                tips[axes.barh(row, share, left=left, color=colours[name])[0]] = f"{name}: {percent(share)}"
                if share > 0.08:  # A narrower bar has no room for its figure.
                    axes.text(left + share / 2, row, percent(share), color="white", ha="center", va="center")
                left += share
        if not left:
            axes.text(0, row, UNDEFINED, va="center")
    return Chart(caption, _svg(axes, Axis("", True, 0, 1), tips=tips), colours)


@styled
def flow_chart(caption: str, coded: Mapping[str, int], legend: Sequence[str]) -> Chart:
    """One stream of responses, from which each coder in turn takes its count. `legend` orders the colours."""
    axes, colours, total = _axes(), _colours(legend), sum(coded.values())
    along, gap, end, left = np.linspace(0, 1, 30), total / 8, len(coded) - 1, total
    for place, (name, count) in enumerate(coded.items()):
        top = total - left + place * gap
        axes.bar([place, end], [left, count], end / 60, top, color=colours[name], zorder=2)
        axes.fill_between([place, end], top, top + count, color=colours[name], alpha=0.3, linewidth=0)
        axes.text(end * 1.02, top + count / 2, f"{name}: {count:,} ({percent(count / total)})", va="center")
        if place < end:
            axes.text(place, top + left + gap / 2, f"{left:,} reach {name}", va="center")
            left -= count
            edge = top + count + gap * (1 - np.cos(np.pi * along)) / 2
            axes.fill_between(place + along, edge, edge + left, color=colours[legend[-1]], alpha=0.3, linewidth=0)
    axes.set(xticks=[], yticks=[], xmargin=0, ylim=(total + end * gap, 0))
    return Chart(caption, _svg(axes))


def _axes(inches: float = 3.75) -> Axes:
    return Figure((9, inches), layout="constrained").add_subplot(frame_on=False)


def _rows(names: Sequence[str]) -> Axes:
    axes, half = _axes(0.55 + 0.3 * len(names)), MAX_NAME // 2
    short = [name if len(name) <= MAX_NAME else f"{name[: half - 1]}…{name[-half:]}" for name in names]
    axes.set(yticks=range(len(names)), yticklabels=short, ylim=(max(len(names), 1) - 0.5, -0.5))
    return axes


def _colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(COLOURS)))


def _dot(axes: Axes, x: float, y: float, colour: str) -> Artist:
    return axes.plot(x, y, "o", color=colour, alpha=0.75, clip_on=False, in_layout=False)[0]


def _svg(axes: Axes, x: Axis | None = None, y: Axis | None = None, tips: Mapping[Artist, str] = {}) -> Markup:
    """`tips` holds what a browser shows when the pointer rests on a shape."""
    for axis, drawn, set_limits in ((x, axes.xaxis, axes.set_xlim), (y, axes.yaxis, axes.set_ylim)):
        if axis:
            set_limits(axis.low, axis.high)
            drawn.set_label_text(axis.title)
            drawn.grid()
            if axis.percent:
                drawn.set_major_formatter(PercentFormatter(1))
    titles = {}
    for number, (artist, tip) in enumerate(tips.items()):
        artist.set_gid(f"tip-{number}")
        titles[artist.get_gid()] = Markup("<title>{}</title>").format(tip)
    file = StringIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on glyphs that only the browser needs
        cast(Figure, axes.figure).savefig(file, format="svg", transparent=True, metadata=NO_METADATA)
    svg = file.getvalue()
    # Matplotlib writes no tooltips, and its groups' ids would recur in every chart of the page.
    svg = re.sub(r'<g id="([^"]*)"(/?>)', lambda group: f"<g{group[2]}{titles.get(group[1], '')}", svg)
    return Markup(svg[svg.index("<svg") :])
