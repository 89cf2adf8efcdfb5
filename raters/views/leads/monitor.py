"""How raters agree, overall and one by one, and how they code the anchors."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from raters.models import Assignment
from raters.services.monitoring import anchors, tables
from raters.services.monitoring.observations import Observations, observe
from raters.services.selection import Selection
from raters.views.leads.filters import Filters
from scoring.measures import Estimate
from scoring.models import Member, Rating, Role, User
from scoring.views.access import requires
from scoring.views.showing import page_of

MOST_MATRICES = 6


def rater_of(member: Member, pk: int) -> User:
    """A member of the assessment, or somebody who coded in it before they left."""
    assessment, user = member.assessment, OuterRef("pk")
    known = (
        Exists(assessment.members.filter(user=user))
        | Exists(Rating.objects.filter(user=user, response__batch__assessment=assessment))
        | Exists(Assignment.objects.filter(user=user, subsample__item__assessment=assessment))
    )
    return get_object_or_404(User.objects.filter(known), pk=pk)


@requires(Role.LEAD)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    filters = Filters(request, member, also=["batch", "days"])
    seen = observe(filters.selection)
    raters = tables.rater_rows(filters.selection, seen)
    context = {
        "filters": filters,
        "agreement": seen.agreement(seen.sample),
        "raters": raters,
        "standouts": [row for row in raters if row.standout],
        **_breakdown(request, filters.selection, seen),
    }
    return render(request, "raters/monitor/overview.html", context)


@requires(Role.LEAD)
def rater(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    user, filters = rater_of(member, pk), Filters(request, member, also=["batch", "days"])
    seen = observe(filters.selection)
    (row,) = tables.rater_rows(filters.selection, seen, only=user)
    context = {
        "filters": filters,
        "row": row,
        "agreement": row.peers,
        **_breakdown(request, filters.selection, seen.by_rater()[user.pk]),
    }
    return render(request, "raters/monitor/rater.html", context)


@requires(Role.LEAD)
def anchor_drift(request: HttpRequest, member: Member) -> HttpResponse:
    filters = Filters(request, member, also=["days"])
    answers = anchors.anchor_answers(filters.selection)
    days = anchors.drift_by(answers, "day")
    context = {
        "filters": filters,
        "drift": anchors.drift(answers),
        "items": anchors.drift_by(answers, "item"),
        "languages": anchors.drift_by(answers, "language"),
        "raters": anchors.drift_by(answers, "rater"),
        "agreement_chart": _by_day(_("Agreement"), [(day, one.agreement) for day, one in days]),
        "shift_chart": _by_day(_("Shift"), [(day, one.shift) for day, one in days], points=True),
    }
    return render(request, "raters/monitor/anchors.html", context)


def _breakdown(request: HttpRequest, selection: Selection, seen: Observations) -> dict[str, Any]:
    """Everybody's comparisons, or one rater's, by day, by subsample and by code."""
    threshold, scales = selection.assessment.rater_threshold, seen.scales
    ranked = tables.weakest_first(seen)
    page = page_of(request, ranked, size=20)
    days = tables.days(seen)
    peers, audits = (tables.grouped(some, "item") for some in (seen.sample, seen.audits))
    items = list(dict.fromkeys([*(group[0].item for group in ranked), *audits]))
    names = selection.assessment.items.in_bulk(items[:MOST_MATRICES])
    return {
        "threshold": threshold,
        "page": page,
        "subsamples": tables.subsample_rows(selection, seen, list(page)),
        "days": days,
        "agreement_chart": _by_day(_("Agreement"), [(str(one.day), one.exact) for one in days], threshold=threshold),
        "severity_chart": _by_day(_("Severity"), [(str(one.day), one.severity) for one in days], points=True),
        "matrices": [
            {
                "item": names[item],
                "peers": tables.matrix(peers.get(item, []), scales, against_first=seen.against_first),
                "machine": tables.matrix(audits.get(item, []), scales),
            }
            for item in items[:MOST_MATRICES]
        ],
        "more_items": len(items[MOST_MATRICES:]),
    }


def _by_day(
    name: str, days: Sequence[tuple[str, Estimate]], *, threshold: float | None = None, points: bool = False
) -> dict[str, Any]:
    """A daily figure between the ends of its interval: a share, or a difference in score `points`."""
    ends = [end for _day, estimate in days for end in (estimate.low, estimate.value, estimate.high) if end is not None]
    if points:
        reach = -(-10 * max([0.1, *map(abs, ends)]) // 1) / 10
        axis, rules = {"label": _("Score points"), "min": -reach, "max": reach}, [{"y": 0, "label": ""}]
    else:
        axis = {"format": "percent", "min": 10 * min([0.9, threshold or 1, *ends]) // 1 / 10, "max": 1}
        rules = [] if threshold is None else [{"y": threshold, "label": _("Threshold")}]
    bound = {"name": _("95% interval"), "colour": "muted", "dashed": True}
    return {
        "kind": "line",
        "x": {"type": "category"},
        "y": axis,
        "rules": rules,
        "series": [
            {"name": name, "colour": "rater", "points": [[day, one.value] for day, one in days]},
            {**bound, "points": [[day, one.high] for day, one in days]},
            {**bound, "points": [[day, one.low] for day, one in days]},
        ],
    }
