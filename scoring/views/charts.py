"""Turns figures into what static/js/charts.js draws, and into heat maps."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from scoring.cascade.evidence import Evidence
from scoring.cascade.records import COMPONENTS, Json, Policy, Source
from scoring.models import Assessment, Subsample
from scoring.services.coding.tallies import Counts
from scoring.templatetags.look import number
from scoring.views.labels import SOURCE_LABELS
from scoring.views.showing import natural

HEAT_LEVELS = 5

MAP_ROWS = 15


def flow(counts: Counts) -> Json | None:
    """Where the non-blank responses that arrived uncoded are now."""
    if not counts.arrived:
        return None
    people = counts.arrived - counts.machine - counts.audited
    waiting = counts.uncoded_arrivals
    steps = [
        ("arrived", "machine", _("Machine"), "svm", counts.machine + counts.audited),
        ("arrived", "people", _("People"), "rater", people),
        *(("machine", one, str(SOURCE_LABELS[one]), one, counts.sources[one]) for one in COMPONENTS),
        ("machine", "audited", _("Audited"), "adjudication", counts.audited),
        ("people", "coded", _("Coded"), Source.RATER, people - waiting),
        ("people", "deferred", _("Deferred"), "deferred", waiting),
    ]
    steps = [step for step in steps if step[-1] > 0]
    return {
        "kind": "sankey",
        "nodes": [
            {"id": "arrived", "label": _("To be coded"), "colour": "imported"},
            *({"id": name, "label": label, "colour": colour} for _from, name, label, colour, _count in steps),
        ],
        "links": [{"source": start, "target": name, "value": count} for start, name, _label, _colour, count in steps],
    }


def effort_over_time(assessment: Assessment, counts: Counts) -> Json | None:
    """None until an earlier hour has a figure."""
    this_hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    earlier = assessment.snapshots.filter(hour__lt=this_hour)
    rows = list(earlier.values_list("hour", "effort_reduction", "net_effort_reduction"))
    if not rows:
        return None
    rows.append((this_hour, counts.effort_reduction, counts.net_effort_reduction))
    # Without its offset, a browser shows the time in the site's zone, as the tables do.
    hours = [timezone.localtime(row[0]).strftime("%Y-%m-%d %H:%M") for row in rows]
    gross = [(hour, row[1]) for hour, row in zip(hours, rows, strict=True)]
    net = [(hour, row[2]) for hour, row in zip(hours, rows, strict=True)]
    return {
        "kind": "line",
        "x": {"type": "time"},
        "y": {"format": "percent", "max": 1, "min": 0 if all((value or 0) >= 0 for _hour, value in net) else None},
        "series": [{"name": _("Gross"), "points": gross}, {"name": _("Net"), "points": net, "dashed": True}],
    }


def trade_off(evidence: Evidence, policy: Policy | None) -> Json | None:
    if not evidence.curve:
        return None
    rules: list[Json] = [{"y": policy.target, "label": _("Target")}] if policy else []
    if policy and policy.shares_evidence:
        rules = [{"y": policy.target, "label": _("Pool’s target")}]
        rules += [{"y": policy.own_target, "label": _("Floor")}] if policy.own_target else []
    curve = sorted(evidence.curve, key=lambda point: point.effort)
    marks: list[Json] = []
    if evidence.automated and evidence.expected_effort is not None and evidence.agreement is not None:
        marks.append({"x": evidence.expected_effort, "y": evidence.agreement, "label": _("Threshold")})
    lowest = min([point.agreement for point in curve] + [one["y"] for one in (*marks, *rules)])
    return {
        "kind": "line",
        "x": {"label": _("Effort reduction"), "format": "percent", "min": 0, "max": 1},
        "y": {
            "label": _("Agreement"),
            "format": "percent",
            "min": max(math.floor(lowest * 10 - 0.3) / 10, 0),
            "max": 1,
        },
        "series": [
            {"name": _("Agreement"), "points": [(point.effort, point.agreement) for point in curve]},
            {"name": _("Lower bound"), "points": [(point.effort, point.bound) for point in curve], "dashed": True},
        ],
        "rules": rules,
        "marks": marks,
    }


def heat(value: float, most: float) -> int:
    return math.ceil(HEAT_LEVELS * value / most) if value > 0 else 0


def backlog_map(
    key: str, subsamples: Sequence[Subsample], counts: dict[int, Counts]
) -> tuple[list[str], list[tuple[str, list[SafeString]]]]:
    """The languages, and the table cells of the items with most backlog. A template is slow over thousands of them."""
    backlog = {one.pk: counts[one.pk].backlog if one.pk in counts else 0 for one in subsamples}
    most, languages = max(backlog.values(), default=0), sorted({one.language for one in subsamples})
    folder, shown = reverse("subsample", args=[key, 0]).removesuffix("0/"), cache(number)
    paused = format_html(' <span class="tag tag-bad">{}</span>', _("Paused"))
    rows: dict[str, dict[str, SafeString]] = {}
    owed: Counter[str] = Counter()
    for one in subsamples:
        waiting = backlog[one.pk]
        owed[one.item.key] += waiting
        rows.setdefault(one.item.key, {})[one.language] = format_html(
            '<td class="heat-{}"><a href="{}{}/">{}{}</a></td>',
            *(heat(waiting, most), folder, one.pk, shown(waiting), paused if one.paused else ""),
        )
    absent = SafeString("<td></td>")
    items = sorted(sorted(rows, key=lambda item: (-owed[item], natural(item)))[:MAP_ROWS], key=natural)
    return languages, [(item, [rows[item].get(one, absent) for one in languages]) for item in items]
