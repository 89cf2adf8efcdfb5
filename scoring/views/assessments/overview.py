"""An assessment at a glance."""

from hashlib import sha256
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from scoring.cascade.records import COMPONENTS
from scoring.models import Job, Member, Role
from scoring.services.coding.tallies import counts_by
from scoring.services.figures.overview import Overview, overview
from scoring.views import charts
from scoring.views.access import requires
from scoring.views.labels import COMPONENT_MEANINGS, REASON_LABELS, REASON_MEANINGS


@requires(Role.RATER)
def assessment(request: HttpRequest, member: Member) -> HttpResponse:
    if member.role == Role.RATER:
        return redirect("coding", member.assessment.key)
    figures = overview(member.assessment)
    begun = figures.counts.arrived or figures.counts.backlog
    template = "overview/figures.html" if begun else "overview/first_steps.html"
    body = render_to_string(template, _context(figures), request)
    seen = sha256(body.encode()).hexdigest()[:16]
    if request.GET.get("seen") == seen:
        return HttpResponse(status=204)
    context = {"body": body, "seen": seen, "seconds": 15 if figures.large else 3}
    return render(request, "overview/live.html" if "seen" in request.GET else "overview/page.html", context)


def _context(figures: Overview) -> dict[str, Any]:
    shown, counts, measured = figures.assessment, figures.counts, figures.measured
    languages, rows = charts.backlog_map(shown.key, figures.subsamples, figures.by_subsample)
    active = shown.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).exclude(kind=Job.Kind.TRY_TEXT)
    batches = figures.batches()
    return {
        "assessment": shown,
        "figures": figures,
        "counts": counts,
        "audit": measured.audit,
        "notices": figures.notices(),
        "working": [
            (Job.Kind(kind).label, n) for kind, n in active.values_list("kind").annotate(Count("pk")).order_by("kind")
        ],
        "deadline": max((one.deadline for one in figures.subsamples if one.deadline), default=None),
        "flow": charts.flow(counts),
        "over_time": charts.effort_over_time(shown, counts),
        "reasons": [
            (reason, label, REASON_MEANINGS[reason], counts.reasons[reason])
            for reason, label in REASON_LABELS.items()
            if counts.reasons[reason]
        ],
        "languages": languages,
        "heat_rows": rows,
        "more_items": len({one.item_id for one in figures.subsamples}) - len(rows),
        "by_language": [
            (language, its_counts, measured.by_language.get(language))
            for language, its_counts in sorted(counts_by(shown, "subsample__language").items())
        ],
        "by_component": [
            (source, COMPONENT_MEANINGS[source], counts.sources[source], measured.by_component.get(source))
            for source in COMPONENTS
            if counts.sources[source] or source in measured.by_component
        ],
        "batches": batches,
        "audits_due": any(one.audits_needed for row in batches if row.batch.state == "open" for one in row.verdicts),
        "finished": next((row.batch for row in batches if row.finished), None),
    }
