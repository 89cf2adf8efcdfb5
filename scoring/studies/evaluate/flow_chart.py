"""Draws the flow of responses through the components: one stream, from which each component takes its share."""

from collections.abc import Mapping

from scoring.cascade.records import Json
from scoring.studies.reports.report import Chart, percent
from scoring.studies.reports.sections import SOURCE_NAMES
from scoring.studies.reports.svg import WIDTH, colour, drawing, shape, text

TOP, DEPTH, GAP, NODE = 30, 190, 24, 10
RIGHT = WIDTH - 190


def flow_chart(steps: Mapping[str, Json], total: int) -> Chart:
    caption = "The way that responses took through the components"
    colours = {name: colour(number) for number, name in enumerate(SOURCE_NAMES)}
    stride, unit = RIGHT / max(len(steps), 1), DEPTH / max(total, 1)
    parts, left, shelf = [], total, float(TOP)
    for number, (name, counts) in enumerate(steps.items()):
        x, top = number * stride, TOP + (total - left) * unit + number * GAP
        depth, label = counts["coded"] * unit, SOURCE_NAMES[name]
        parts.append(shape("rect", f"bar {colours[name]}", x=x, y=top, width=NODE, height=max(left * unit, 1)))
        parts.append(text(x, top + left * unit + 12, f"{left:,} reach {label}", "start"))
        parts.append(shape("rect", f"ribbon {colours[name]}", x=x + NODE, y=top, width=RIGHT - x - NODE, height=depth))
        parts += _end(top, depth, colours[name], label, counts["coded"], total)
        left -= counts["coded"]
        shelf = top + depth + GAP
        parts.append(_ribbon(x + NODE, top + depth, x + stride, shelf, left * unit, colours["rater"]))
    parts += _end(shelf, left * unit, colours["rater"], SOURCE_NAMES["rater"], left, total)
    return Chart(caption, drawing(caption, TOP + DEPTH + GAP * len(steps) + 20, parts))


def _end(top: float, depth: float, kind: str, label: str, count: int, total: int) -> list[str]:
    return [
        shape("rect", f"bar {kind}", x=RIGHT, y=top, width=NODE, height=max(depth, 1)),
        text(RIGHT + NODE + 8, top + depth / 2, f"{label}: {count:,} ({percent(count / total)})", "start", "name"),
    ]


def _ribbon(x1: float, y1: float, x2: float, y2: float, depth: float, kind: str) -> str:
    middle = (x1 + x2) / 2
    outline = (
        f"M{x1:.1f},{y1:.1f} C{middle:.1f},{y1:.1f} {middle:.1f},{y2:.1f} {x2:.1f},{y2:.1f} v{depth:.1f} "
        f"C{middle:.1f},{y2 + depth:.1f} {middle:.1f},{y1 + depth:.1f} {x1:.1f},{y1 + depth:.1f} z"
    )
    return shape("path", f"ribbon {kind}", d=outline)
