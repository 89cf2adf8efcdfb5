"""The printable quality report of a batch, and its workbook."""

from collections import defaultdict
from io import BytesIO

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from raters.services.monitoring.report import quality_report
from raters.services.monitoring.workbook import sheets_of
from scoring.cascade.records import COMPONENTS, Source
from scoring.measures.fairness import SMALLEST_CELL
from scoring.models import Member, Role
from scoring.tables.writing.xlsx import write_workbook
from scoring.views.access import batch_of, requires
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
    "shifted": _("Responses to items whose mean score has shifted since the earlier batch"),
    "outdated": _("Machine codes that wait for training or routing, and may change"),
}


@requires(Role.COORDINATOR)
def report(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = quality_report(batch_of(member, pk))
    by_kind = defaultdict(list)
    for concern in found.concerns:
        by_kind[concern.kind].append(concern)
    total = found.counts
    context = {
        "report": found,
        "lines": sorted(found.lines, key=lambda line: natural(str(line.subsample))),
        "statistics": [
            (one, found.trends.get(one.place.pk))
            for one in sorted(found.statistics, key=lambda one: (natural(one.place.item), one.place.language))
        ],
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


@requires(Role.COORDINATOR)
def workbook(request: HttpRequest, member: Member, pk: int) -> FileResponse:
    file = BytesIO()
    write_workbook(file, sheets_of(batch_of(member, pk)))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{member.assessment.key}-report-{pk}.xlsx")
