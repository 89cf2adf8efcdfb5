"""The printable quality report of a batch."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from raters.services.monitoring.report import quality_report
from scoring.cascade.records import COMPONENTS, Source
from scoring.measures.fairness import SMALLEST_CELL
from scoring.models import Batch, Member, Role
from scoring.views.access import requires
from scoring.views.showing import natural

CONCERNS = {
    "below": _("Machine codes that the audit refutes"),
    "unreliable": _("Double-coded responses of subsamples whose raters are below the threshold"),
    "uncoded": _("Responses that were closed without a code"),
    "waiting": _("Responses that still wait for a person"),
    "disputed": _("Disagreements that no lead has settled"),
    "flagged": _("Flags that no lead has answered"),
    "unconfirmed": _("Machine codes that the batch’s own audit has not confirmed"),
    "differing": _("Audited responses whose rater differs from the machine, and that no lead has read"),
    "outdated": _("Machine codes that wait for training or routing, and may change"),
}


@requires(Role.COORDINATOR)
def report(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = quality_report(get_object_or_404(member.assessment.batches.exclude(state=Batch.State.LOADING), pk=pk))
    by_kind = defaultdict(list)
    for concern in found.concerns:
        by_kind[concern.kind].append(concern)
    total = found.counts
    context = {
        "report": found,
        "lines": sorted(found.lines, key=lambda line: natural(str(line.subsample))),
        "assessment": member.assessment,
        "smallest_cell": SMALLEST_CELL,
        "concerns": [
            (CONCERNS.get(kind, kind), sum(concern.count for concern in by_kind[kind]), by_kind[kind])
            for kind in dict.fromkeys([*CONCERNS, *by_kind])
            if by_kind[kind]
        ],
        "sources": [
            (source, count, count / total.responses, source in COMPONENTS, found.audit_by_source.get(source))
            for source in Source
            for count in [total.sources[source]]
            if count or source in found.audit_by_source
        ],
        "uncoded_share": total.deferred / total.responses if total.responses else None,
        "has_versions": any(line.versions for line in found.lines),
    }
    return render(request, "raters/report/report.html", context)
