"""The charts of the reports, as inline SVG."""

from collections.abc import Mapping, Sequence

from scoring.measures import Estimate
from scoring.studies.reports.report import UNDEFINED, Chart, decimal, percent, with_interval
from scoring.studies.reports.svg import WIDTH, Axis, Scale, colour, drawing, shape, text

__all__ = ["Axis", "bar_chart", "line_chart", "scatter_chart", "share_chart", "strip_chart"]

HEIGHT = 360
ROW = 28
NAMES = 190
LONGEST_NAME = 28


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
    points = [point for line in series.values() for point in line] + [mark[1:] for mark in marks]
    across = Scale(x, (point[0] for point in points), 70, WIDTH - 24)
    up = Scale(y, [point[1] for point in points] + ([rule[1]] if rule else []), HEIGHT - 46, 20)
    parts = _columns(across, up.end, up.start) + _levels(up, across)
    if rule:
        parts.append(shape("line", "rule", x1=across.start, x2=across.end, y1=up(rule[1]), y2=up(rule[1])))
        parts.append(text(across.start + 6, up(rule[1]) - 9, rule[0], "start"))
    for number, (name, line) in enumerate(series.items()):
        path = " ".join(f"{across(a):.1f},{up(b):.1f}" for a, b in line)
        parts.append(shape("polyline", f"line {colour(number)}", name, points=path))
    for name, a, b in marks:
        parts.append(shape("circle", "name", name, cx=across(a), cy=up(b), r=5))
        side = 1 if across(a) < WIDTH / 2 else -1
        parts.append(text(across(a) + 9 * side, up(b) + 13, name, "start" if side > 0 else "end", "name"))
    return Chart(caption, drawing(caption, HEIGHT, parts), list(series) if len(series) > 1 else (), note)


def scatter_chart(
    caption: str, series: Mapping[str, Sequence[tuple[str, float, float]]], x: Axis, y: Axis, *, note: str = ""
) -> Chart:
    """Named points on one scale for both axes, with the diagonal on which the two figures are equal."""
    values = [value for points in series.values() for point in points for value in point[1:]]
    across, up = Scale(x, values, 70, 560), Scale(y, values, HEIGHT - 46, 12)
    parts = _columns(across, up.end, up.start) + _levels(up, across)
    low, high = max(across.ticks[0], up.ticks[0]), min(across.ticks[-1], up.ticks[-1])
    parts.append(shape("line", "rule", x1=across(low), y1=up(low), x2=across(high), y2=up(high)))
    for number, points in enumerate(series.values()):
        for name, a, b in points:
            title = f"{name}: {decimal(a)}, {decimal(b)}"
            parts.append(shape("circle", f"dot {colour(number)}", title, cx=across(a), cy=up(b), r=5))
    return Chart(caption, drawing(caption, HEIGHT, parts), list(series) if len(series) > 1 else (), note)


def bar_chart(caption: str, bars: Mapping[str, Estimate], axis: Axis, *, note: str = "") -> Chart:
    """A bar from zero for each estimate, with a whisker for its interval."""
    ends = [end for bar in bars.values() for end in (bar.value, bar.low, bar.high) if end is not None]
    across, bottom = Scale(axis, [0.0, *ends], NAMES, WIDTH - 80), ROW * len(bars) + 6
    write = percent if axis.percent else decimal
    parts = _columns(across, 0, bottom) + _names(list(bars))
    for number, (name, bar) in enumerate(bars.items()):
        middle = _middle(number)
        parts.append(text(WIDTH - 8, middle, write(bar.value), "end", "name"))
        if bar.value is not None:
            left, right = sorted((across(0), across(bar.value)))
            title = f"{name}: {with_interval(bar, write)}"
            parts.append(shape("rect", "bar c0", title, x=left, y=middle - 8, width=right - left, height=16))
        if bar.low is not None and bar.high is not None:
            parts.append(shape("line", "whisker", x1=across(bar.low), x2=across(bar.high), y1=middle, y2=middle))
    return Chart(caption, drawing(caption, bottom + 46, parts), note=note)


def strip_chart(
    caption: str, strips: Mapping[str, Sequence[tuple[str, float]]], axis: Axis, *, note: str = ""
) -> Chart:
    """A row of named points for each group, which shows their distribution."""
    across = Scale(axis, (value for points in strips.values() for _, value in points), NAMES, WIDTH - 24)
    bottom, write = ROW * len(strips) + 6, percent if axis.percent else decimal
    parts = _columns(across, 0, bottom) + _names(list(strips))
    for number, points in enumerate(strips.values()):
        for place, (name, value) in enumerate(sorted(points, key=lambda point: point[1])):
            level = _middle(number) + (0, -6, 6)[place % 3]
            title = f"{name}: {write(value)}"
            parts.append(shape("circle", f"dot {colour(number)}", title, cx=across(value), cy=level, r=5))
    return Chart(caption, drawing(caption, bottom + 46, parts), note=note)


def share_chart(
    caption: str, rows: Mapping[str, Sequence[float | None]], legend: Sequence[str], *, note: str = ""
) -> Chart:
    """A bar for each row, divided into shares in the order of `legend`."""
    full = WIDTH - 24 - NAMES
    parts = _names(list(rows))
    for number, shares in enumerate(rows.values()):
        left, middle = float(NAMES), _middle(number)
        if not any(shares):
            parts.append(text(left, middle, UNDEFINED, "start"))
        for series, share in enumerate(shares):
            if share:
                title, width = f"{legend[series]}: {percent(share)}", share * full
                parts.append(
                    shape("rect", f"bar {colour(series)}", title, x=left, y=middle - 11, width=width, height=22)
                )
                parts.append(text(left + width / 2, middle, percent(share), kind="inside") if width > 50 else "")
                left += width
    return Chart(caption, drawing(caption, ROW * len(rows) + 6, parts), legend, note)


def _middle(row: int) -> float:
    return 3 + ROW * (row + 0.5)


def _names(names: Sequence[str]) -> list[str]:
    half = LONGEST_NAME // 2
    short = (name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}" for name in names)
    return [text(NAMES - 10, _middle(number), name, "end", "name") for number, name in enumerate(short)]


def _columns(across: Scale, top: float, bottom: float) -> list[str]:
    parts = [text((across.start + across.end) / 2, bottom + 34, across.axis.title, kind="name")]
    for tick in across.ticks:
        parts.append(shape("line", "grid", x1=across(tick), x2=across(tick), y1=top, y2=bottom))
        parts.append(text(across(tick), bottom + 13, across.label(tick)))
    return parts


def _levels(up: Scale, across: Scale) -> list[str]:
    parts = [text(10, (up.start + up.end) / 2, up.axis.title, kind="name", upright=True)]
    for tick in up.ticks:
        parts.append(shape("line", "grid", x1=across.start, x2=across.end, y1=up(tick), y2=up(tick)))
        parts.append(text(across.start - 8, up(tick), up.label(tick), "end"))
    return parts
