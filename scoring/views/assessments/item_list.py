"""The table of items and their subsamples."""

from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from scoring.models import CascadeVersion, Member, Role, Subsample
from scoring.services.coding.tallies import Counts
from scoring.services.figures.audit import AuditFigures
from scoring.services.figures.overview import overview
from scoring.views.access import requires
from scoring.views.showing import containing, natural, page_of, search_term

COLUMNS = {
    "responses": (_("Responses"), "counts.responses"),
    "backlog": (_("Backlog"), "counts.backlog"),
    "expected": (_("Expected machine share"), "expected"),
    "effort": (_("Effort reduction"), "counts.effort_reduction"),
    "audits": (_("Audits"), "audit.agreement.n"),
    "agreement": (_("Agreement"), "audit.agreement.value"),
    "shift": (_("Shift in mean score"), "audit.shift.value"),
}
"""The figures that it sorts by, each with its heading and its place in a `SubsampleLine`."""


@dataclass(frozen=True)
class SubsampleLine:
    subsample: Subsample
    automated: bool
    expected: float | None
    counts: Counts
    audit: AuditFigures


@requires(Role.LEAD)
def items(request: HttpRequest, member: Member) -> HttpResponse:
    search, sort, figures = search_term(request), request.GET.get("sort", ""), overview(member.assessment)
    found = member.assessment.items.filter(containing("key", search) | containing("domain", search))
    live = CascadeVersion.objects.filter(pk__in=Subsample.objects.filter(item__in=found).values("live_version"))
    promising = live.filter(evidence__automated=True).values_list("subsample_id", "evidence__expected_effort")
    expected, lines = dict(promising), defaultdict(list)
    for one in figures.subsamples:
        stopped = one.paused or one.human_only
        share = 0.0 if stopped else expected.get(one.pk, 0.0 if one.live_version_id else None)
        counts, audit = figures.by_subsample.get(one.pk, Counts()), figures.measured.by_subsample.get(one.pk)
        lines[one.item_id].append(SubsampleLine(one, one.pk in expected, share, counts, audit or AuditFigures()))
    named = sorted(found.only("key", "domain", "assessment"), key=lambda item: natural(item.key))
    rows, size = [(item, lines[item.pk]) for item in named], 20
    if sort.removeprefix("-") in COLUMNS:
        figure, sign = attrgetter(COLUMNS[sort.removeprefix("-")][1]), -1 if sort.startswith("-") else 1
        rows, size = [(item, [line]) for item, own in rows for line in own], 50
        rows.sort(key=lambda row: (figure(row[1][0]) is None, sign * (figure(row[1][0]) or 0)))
    heads = [
        (label, name if sort == f"-{name}" else f"-{name}", {name: "ascending", f"-{name}": "descending"}.get(sort))
        for name, (label, _figure) in COLUMNS.items()
    ]
    return render(request, "items/list.html", {"page": page_of(request, rows, size), "search": search, "heads": heads})
