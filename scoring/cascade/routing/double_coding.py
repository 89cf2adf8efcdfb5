"""Which responses several raters code."""

from collections.abc import Mapping
from heapq import nsmallest

from scoring.cascade.routing.draws import redraw


def reliability_sample(draws: Mapping[int, float], share: float, count: int) -> set[int]:
    """The ids to code twice: a random `share` of them, and at least `count`.

    Adding responses never removes one that the share chose. Those that only filled the count give way.
    """
    numbers = {id_: redraw(draw, b"reliability") for id_, draw in draws.items()}
    chosen = {id_ for id_, number in numbers.items() if number < share}
    return chosen if len(chosen) >= count else set(nsmallest(count, numbers, key=numbers.__getitem__))
