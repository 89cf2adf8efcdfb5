"""Forms that say who belongs to an assessment, and who codes what by when."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from scoring.models import Assessment, Item, Member, Role, Subsample
from scoring.views.forms.fields import LanguagesField, LinesField, item_choices, language_choices, offer, ticks

MOST_NAMES = 200


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=Role.choices,
        help_text=_("A rater codes. A lead also reviews. A coordinator also imports, exports and decides the policy."),
    )
    languages = ticks(_("Languages to code in"))
    other_languages = LanguagesField(label=_("Other languages"))

    def __init__(self, data: Any, assessment: Assessment, **options: Any) -> None:
        super().__init__(data, **options)
        self.assessment = assessment
        offer(self, "languages", language_choices(assessment, self.initial.get("languages")))
        if not self.initial and len(known := language_choices(assessment)) == 1:
            self.initial["languages"] = [known[0][0]]
        if "languages" not in self.fields:
            self.fields["other_languages"].label = _("Languages to code in")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["languages"] = list(dict.fromkeys([*data.get("languages", ()), *data.get("other_languages", ())]))
        if data.get("role") == Role.RATER and not data["languages"] and not self.errors:
            raise forms.ValidationError(_("A rater needs at least one language."))
        return data


class InviteForm(RoleForm):
    names = LinesField(
        label=_("Usernames"), required=True, help_text=_("One a line, without spaces. An e-mail address will do.")
    )
    field_order = ["names"]

    def clean_names(self) -> list[str]:
        if len(self.cleaned_data["names"]) > MOST_NAMES:
            raise forms.ValidationError(_("Invite at most %(count)d people at a time.") % {"count": MOST_NAMES})
        return self.cleaned_data["names"]


class ScopeForm(forms.Form):
    """Chooses items, one by one or by domain."""

    domains = ticks(_("Domains"))
    items = ticks(_("Items"), help_text=_("Tick no domain and no item to mean every item."))

    def __init__(self, data: Any, assessment: Assessment, **options: Any) -> None:
        super().__init__(data, **options)
        self.assessment = assessment
        domains = {*assessment.items.values_list("domain", flat=True), *self.initial.get("domains", ())} - {""}
        offer(self, "domains", [(domain, domain) for domain in sorted(domains)])
        offer(self, "items", item_choices(assessment.items.all()))

    def chosen_items(self) -> list[Item]:
        return list(self.assessment.items.filter(pk__in=self.cleaned_data.get("items", ())))

    def chosen_domains(self) -> list[str]:
        return self.cleaned_data.get("domains", [])


class AssignForm(ScopeForm):
    members = ticks(_("Members"), required=True)
    languages = ticks(_("Languages"), help_text=_("Tick none to leave their languages as they are."))
    field_order = ["members", "languages"]

    def __init__(self, data: Any, assessment: Assessment) -> None:
        super().__init__(data, assessment, prefix="assign")
        offer(self, "members", assessment.members.order_by("user__username").values_list("pk", "user__username"))
        offer(self, "languages", language_choices(assessment))

    def chosen_members(self) -> QuerySet[Member]:
        return self.assessment.members.filter(pk__in=self.cleaned_data["members"])


class ScheduleForm(ScopeForm):
    languages = ticks(_("Languages"), help_text=_("Tick none to mean every language."))
    priority = forms.IntegerField(
        label=_("Priority"), initial=0, min_value=-100, max_value=100, help_text=_("Raters get the highest first.")
    )
    deadline = forms.DateField(
        label=_("Deadline"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("Leave it empty for none."),
    )
    field_order = ["languages"]

    def __init__(self, data: Any, assessment: Assessment) -> None:
        super().__init__(data, assessment, prefix="schedule")
        offer(self, "languages", language_choices(assessment))

    def chosen_subsamples(self) -> QuerySet[Subsample]:
        chosen = Subsample.objects.filter(item__assessment=self.assessment)
        if languages := self.cleaned_data.get("languages"):
            chosen = chosen.filter(language__in=languages)
        if self.chosen_items() or self.chosen_domains():
            return chosen.filter(item__in=self.chosen_items()) | chosen.filter(item__domain__in=self.chosen_domains())
        return chosen
