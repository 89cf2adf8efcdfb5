"""Lays out an item's statistics."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.translation import gettext_lazy as _

from scoring.services.figures.item_statistics import ItemStatistics, Part
from scoring.services.figures.trends import Trend

register = template.Library()

PART_LABELS = {"all": _("All"), "machine": _("Machine"), "people": _("People")}


@register.filter
def parts(statistics: ItemStatistics, trend: Trend | None) -> list[tuple[Any, Part, Any]]:
    """Each with its label and change. Without machine codes, one line says all."""
    names = list(PART_LABELS) if statistics.parts["machine"].coded else ["all"]
    return [(PART_LABELS[name], statistics.parts[name], trend.changes[name] if trend else None) for name in names]


@register.filter
def frequencies(part: Part, codes: Sequence[str]) -> list[tuple[str, int, float | None]]:
    return [(code, part.codes[code], part.codes[code] / part.coded if part.coded else None) for code in codes]
