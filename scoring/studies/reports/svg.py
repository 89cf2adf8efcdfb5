"""The pieces of a chart: escaped SVG elements, and scales with round ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

WIDTH = 860
COLOURS = 8


@dataclass(frozen=True)
class Axis:
    """An end that is left open fits the data."""

    title: str
    percent: bool = False
    low: float | None = None
    high: float | None = None


class Scale:
    """Maps an axis' values to the pixels from `start` to `end`."""

    def __init__(self, axis: Axis, values: Iterable[float], start: float, end: float) -> None:
        seen = [*values, *(limit for limit in (axis.low, axis.high) if limit is not None)] or [0.0, 1.0]
        low, high = min(seen), max(seen)
        if math.isclose(low, high, abs_tol=1e-9):
            low, high = (low - 0.1, high) if low > 0 else (low, high + 1)
        magnitude = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(size * magnitude for size in (1, 2, 5, 10) if (high - low) / (size * magnitude) <= 7)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        self.ticks = [number * step for number in range(first, last + 1)]
        self.axis, self.start, self.end = axis, start, end

    def __call__(self, value: float) -> float:
        return self.start + (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]) * (self.end - self.start)

    def label(self, value: float) -> str:
        return f"{round(value * 100, 6):zg}%" if self.axis.percent else f"{round(value, 6):z,.10g}"


def colour(series: int) -> str:
    return f"c{series % COLOURS}"


def shape(tag: str, kind: str, title: str = "", **attributes: float | str) -> str:
    """An element of the CSS class `kind`. Browsers show `title` on hover."""
    written = " ".join(
        f'{name}="{escape(value) if isinstance(value, str) else round(value, 1)}"' for name, value in attributes.items()
    )
    return f'<{tag} class="{kind}" {written}>{f"<title>{escape(title)}</title>" if title else ""}</{tag}>'


def text(x: float, y: float, content: str, anchor: str = "middle", kind: str = "", upright: bool = False) -> str:
    turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upright else ""
    return (
        f'<text class="{kind}" x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{anchor}"{turn}>{escape(content)}</text>'
    )


def drawing(caption: str, height: float, parts: Iterable[str]) -> str:
    return f'<svg viewBox="0 0 {WIDTH} {height:.0f}" role="img" aria-label="{escape(caption)}">{"".join(parts)}</svg>'
