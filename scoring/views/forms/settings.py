"""Forms for an assessment's policy, and for erasing a person."""

from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from scoring.models import Assessment
from scoring.views.forms.fields import (
    COMPONENT_CHOICES,
    NOT_A_PERCENTAGE,
    PercentField,
    offer,
    ticks,
)

POLICIES = (
    ("assured", _("Assured: automate only as far as the evidence shows that the target is met")),
    ("paper", _("Paper: the published thresholds, which promise no level of agreement")),
)


def _count(label: Any, help_text: Any, least: int = 0, most: int = 1_000_000) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, min_value=least, max_value=most)


def _share(label: Any, help_text: Any, least: float = 0, most: float = 100, required: bool = True) -> PercentField:
    label = format_lazy("{} (%)", label)
    return PercentField(label=label, help_text=help_text, min_value=least, max_value=most, required=required)


class SettingsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    target = _share(_("Target"), _("How often machine codes must agree with a human."), 50, 99.9)
    floor = _share(
        _("Floor"),
        _("What each item must reach while its language reaches the target. Left empty, it is the target."),
        most=99.9,
        required=False,
    )
    audit_rate = _share(
        _("Audit"),
        _("Left empty, raters check as many machine codes as the verdict needs. 0 leaves them unconfirmed."),
        required=False,
    )
    fine_tuning = forms.BooleanField(
        label=_("Fine-tune the transformer in the background"),
        required=False,
        help_text=_("It takes minutes for each subsample. Under Assured it runs only when the SVM is not in use."),
    )
    double_code_share = _share(_("Share"), _("Of each item’s responses in a language, drawn at random."))
    double_code_count = _count(_("Count"), _("Or this many of them, if that is more."))
    double_code_raters = _count(_("Raters"), _("How many code each of them."), 2, 20)
    disagreement = forms.ChoiceField(
        label=_("When raters disagree"), choices=Assessment.Disagreement.choices, widget=forms.RadioSelect
    )
    policy_name = forms.ChoiceField(label=_("Policy"), choices=POLICIES, widget=forms.RadioSelect)
    components = ticks(_("Components"), help_text=_("With none, people code everything."))
    assurance = _share(_("Assurance"), _("How sure the evidence must be that the target is met."), 50, 99.9)
    audit_minimum = _count(_("Fewest audits"), _("For each subsample and batch, unless the audit is off."))
    rater_threshold = _share(_("Rater threshold"), _("The agreement that raters should reach with each other."))
    agree_on_score = forms.BooleanField(
        label=_("Count two codes with the same score as agreeing"),
        required=False,
        help_text=_("For double-digit codes, where only the score is reported."),
    )

    ADVANCED = ("policy_name", "components", "assurance", "audit_minimum", "rater_threshold", "agree_on_score")

    def __init__(self, data: Any, assessment: Assessment) -> None:
        super().__init__(data, initial={name: getattr(assessment, name) for name in self.base_fields})
        offer(self, "components", COMPONENT_CHOICES)

    def clean_floor(self) -> float | None:
        floor = self.cleaned_data["floor"]
        if floor and floor < 0.01:
            raise forms.ValidationError(NOT_A_PERCENTAGE)
        return floor

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    def advanced_is_open(self) -> bool:
        return any(name in self.errors for name in self.ADVANCED)


class ErasureForm(forms.Form):
    person_id = forms.CharField(label=_("Person id"), max_length=255, help_text=_("Exactly as in the imported file."))
