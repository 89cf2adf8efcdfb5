"""The page that starts exports and lists their files."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Missing
from scoring.models import Amendment, Assessment, Job, Member, Role
from scoring.services.coding.tallies import counts
from scoring.services.exports import LAYOUTS, ExportRequest, start_export
from scoring.services.exports.selection import keepable
from scoring.views.access import requires
from scoring.views.files.import_mapping import MISSING_LABELS
from scoring.views.forms.fields import language_choices, offer, ticks
from scoring.views.showing import posted, refusals

_LAYOUTS = {
    "long": (_("Responses"), _("One row a response, with its text, code, score and where the code came from.")),
    "scores": (_("Scores"), _("One row a person and one column an item, for TAM, mirt or SPSS.")),
    "gradebook": (_("Gradebook"), _("One row a student, with item scores, total and percentage.")),
    "codes": (_("Codes"), _("The same matrix with the codes as given, missing codes included.")),
    "conquest": (_("ConQuest"), _("Fixed-width scores with their labels and a command file.")),
    "ratings": (_("Ratings"), _("One row a rating, the machine’s included, for rater models.")),
    "changes": (_("Changes"), _("The codes that were amended since closing, old beside new, with the reasons.")),
    "codebook": (_("Codebook"), _("Items and their codes. It can be imported as an items file.")),
}
_COLUMNS = {"language": _("Language"), "sampling_weight": _("Sampling weight")}
_FORMATS = {"csv": "CSV", "tsv": "TSV", "xlsx": "Excel", "jsonl": "JSON Lines", "sav": "SPSS", "zip": "ZIP"}


class ExportForm(forms.Form):
    """It has the fields that its layout and its assessment have a use for."""

    extension = forms.ChoiceField(label=_("Format"))
    batches = ticks(_("Batches"))
    domains = ticks(_("Domains"))
    languages = ticks(_("Languages"))
    zero = ticks(
        _("Score these as 0"),
        help_text=_("The other kinds become missing values. A response that waits for a code never becomes 0."),
    )
    keep = ticks(_("Extra columns"))
    attempt = forms.ChoiceField(
        label=_("Where a person answered an item more than once"),
        choices=[
            ("", _("Stop, and say who")),
            ("first", _("Take the first answer")),
            ("last", _("Take the last answer")),
        ],
        required=False,
    )
    state = forms.ChoiceField(
        label=_("Closed batches"),
        choices=[("amended", _("With their amendments")), ("closing", _("As they were closed"))],
        required=False,
    )
    history = forms.BooleanField(label=_("Include history, the responses that arrived with a code"), required=False)

    def __init__(self, assessment: Assessment, name: str, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        layout, self.layout = LAYOUTS[name], name
        self.initial = {"history": not layout.matrix, "zero": list(layout.zero), **self.initial}
        batches = list(assessment.batches.visible())
        languages = sorted(language_choices(assessment))
        domains = set(assessment.items.exclude(domain="").values_list("domain", flat=True))
        extra = [(name, _COLUMNS.get(name, name)) for name in keepable(batches)]
        offer(self, "extension", [(one, _FORMATS[one]) for one in layout.formats if one in _FORMATS])
        offer(self, "batches", [(f"#{batch.pk}", batch.name) for batch in batches if name != "codebook"])
        offer(self, "domains", [(domain, domain) for domain in sorted(domains)])
        offer(self, "languages", languages if len(languages) > 1 else [])
        offer(self, "zero", MISSING_LABELS.items() if layout.scored else [])
        offer(self, "keep", extra if name in ("scores", "codes", "gradebook") else [])
        if not layout.matrix:
            del self.fields["attempt"]
        if name in ("codebook", "changes") or not Amendment.objects.filter(batch__assessment=assessment).exists():
            del self.fields["state"]
        if name == "codebook":
            del self.fields["history"]

    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in ("batches", "domains", "languages") if name in self.fields]

    def request(self) -> ExportRequest:
        chosen = self.cleaned_data
        lists = {name: tuple(chosen.get(name, ())) for name in ("batches", "domains", "languages", "keep")}
        zero = tuple(map(Missing, chosen.get("zero", ())))
        history, attempt = chosen.get("history"), chosen.get("attempt", "")
        state = chosen.get("state") or ExportRequest.state
        return ExportRequest(layout=self.layout, history=history, zero=zero, attempt=attempt, state=state, **lists)


@requires(Role.COORDINATOR)
def exports(request: HttpRequest, member: Member) -> HttpResponse:
    assessment = member.assessment
    layout = name if (name := request.GET.get("layout")) in LAYOUTS else "long"
    initial = {"batches": [f"#{pk}" for pk in request.GET.getlist("batch")]}
    form = ExportForm(assessment, str(layout), posted(request), initial=initial)
    if form.is_valid():
        with refusals(form):
            extension = form.cleaned_data["extension"]
            start_export(assessment, form.request(), extension=extension, from_page=True, actor=member.user)
            return redirect(request.get_full_path())
    jobs = list(assessment.jobs.filter(kind=Job.Kind.EXPORT).select_related("created_by")[:15])
    context = {
        "form": form,
        "layouts": _LAYOUTS.items(),
        "about": _LAYOUTS[str(layout)],
        "counts": counts(assessment),
        "has_items": assessment.items.exists(),
        "jobs": jobs,
    }
    return render(request, "exports/page.html", context)
