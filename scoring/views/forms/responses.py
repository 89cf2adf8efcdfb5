"""Choosing among an assessment's responses, and amending those that a search finds."""

from collections import defaultdict
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import COMPONENTS
from scoring.models import Amendment, Assessment, Code, Rating, Response
from scoring.views.forms.fields import TextArea, item_choices, language_choices, offer
from scoring.views.labels import REASON_LABELS, SOURCE_LABELS
from scoring.views.showing import containing

ONLY: dict[str, tuple[Any, Q]] = {
    "machine": (_("Machine codes"), Q(source__in=COMPONENTS)),
    "uncoded": (_("Without a code"), Q(code="")),
    "flagged": (_("Flagged"), Q(flagged=True)),
    "disputed": (_("Raters disagree"), Q(disputed=True)),
    "audit_differs": (_("Audit differs"), Q(audit__human_code__gt="") & ~Q(audit__code=F("audit__human_code"))),
    "amended": (_("Amended"), Q(pk__in=Amendment.objects.values("response"))),
    "excluded": (_("Excluded from training"), Q(excluded=True)),
}
LOOKUPS = {
    "item": "subsample__item",
    "language": "subsample__language",
    "batch": "batch",
    "code": "code",
    "source": "source",
    "reason": "reason",
    "group": "match_key",
}


class ResponseFilter(forms.Form):
    """Whatever is left empty does not narrow it."""

    item = forms.ChoiceField(label=_("Item"), required=False)
    language = forms.ChoiceField(label=_("Language"), required=False)
    batch = forms.ChoiceField(label=_("Batch"), required=False)

    def __init__(self, data: Any, assessment: Assessment, **options: Any) -> None:
        super().__init__(data, **options)
        self.assessment, self.choices = assessment, self.choices_in(assessment)
        for name, choices in self.choices.items():
            offer(self, name, [("", _("All")), *choices])

    def choices_in(self, assessment: Assessment) -> dict[str, Any]:
        return {
            "item": item_choices(assessment.items.all()),
            "language": language_choices(assessment),
            "batch": assessment.batches.visible().values_list("pk", "name"),
        }

    def results(self) -> QuerySet[Response]:
        chosen = {lookup: value for name, lookup in LOOKUPS.items() if (value := self.cleaned_data.get(name))}
        return Response.objects.visible().filter(batch__assessment=self.assessment, **chosen)

    def scope(self) -> str:
        """For the activity log."""
        named = [
            f"{name} {label}"
            for name, choices in self.choices.items()
            for value, label in choices
            if str(value) == self.cleaned_data[name]
        ]
        return ", ".join(named) or "the whole assessment"


class SearchForm(ResponseFilter):
    q = forms.CharField(
        label=_("Text or id"), required=False, max_length=200, widget=forms.SearchInput({"dir": "auto"})
    )
    code = forms.ChoiceField(label=_("Code"), required=False)
    source = forms.ChoiceField(label=_("Source"), required=False)
    reason = forms.ChoiceField(label=_("Deferred as"), required=False)
    rater = forms.ChoiceField(label=_("Rater"), required=False)
    only = forms.ChoiceField(label=_("Only"), required=False)
    group = forms.CharField(required=False, max_length=32, widget=forms.HiddenInput)
    field_order = ["q"]

    def choices_in(self, assessment: Assessment) -> dict[str, Any]:
        codes = Code.objects.filter(item__assessment=assessment).order_by("value").values_list("value", flat=True)
        return super().choices_in(assessment) | {
            "code": [(code, code) for code in codes.distinct()],
            "source": SOURCE_LABELS.items(),
            "reason": REASON_LABELS.items(),
            "rater": assessment.members.order_by("user__username").values_list("user", "user__username"),
            "only": [(name, label) for name, (label, _condition) in ONLY.items()],
        }

    def results(self) -> QuerySet[Response]:
        """Nothing for a search that is not valid: it must never widen what is sent back."""
        if not self.is_valid():
            return Response.objects.none()
        asked, found = self.cleaned_data, super().results()
        if words := asked["q"]:
            found = found.filter(containing("text", words) | Q(external_id=words) | Q(person_id=words))
        if asked["rater"]:
            given = Rating.objects.filter(user=asked["rater"], withdrawn_at=None)
            found = found.filter(pk__in=given.values("response"))
        return found.filter(ONLY[asked["only"]][1]) if asked["only"] else found


class AmendForm(forms.Form):
    code = forms.ChoiceField(label=_("New code"))
    reason = TextArea(
        label=_("Reason"), help_text=_("Such as the appeal, or the error found."), max_length=1000, required=True
    )

    def __init__(self, data: Any, responses: QuerySet[Response]) -> None:
        """It offers the codes that all their items have."""
        super().__init__(data)
        items = set(responses.order_by().values_list("subsample__item", flat=True).distinct())
        labels = defaultdict(list)
        for code in Code.objects.filter(item__in=items, retired=False):
            labels[code.value].append(code.label)
        shared = [
            (code, f"{code} {own[0]}" if len(set(own)) == 1 else code)
            for code, own in labels.items()
            if len(own) == len(items)
        ]
        offer(self, "code", [("", ""), *shared])
