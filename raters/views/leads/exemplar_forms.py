"""The forms for exemplars and an item's rules."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from raters.models import Exemplar, QualificationRules
from raters.services.qualification.exemplars import MOST_AT_ONCE
from scoring.cascade.languages import language_name
from scoring.models import Batch, Item, Subsample
from scoring.services.coding.guides import guide_of
from scoring.views.forms.fields import offer

MOST = 1000
USES = [(use.value, use.label) for use in Exemplar.MARKED_USES]


def code_choices(subsample: Subsample) -> list[tuple[str, str]]:
    return [(entry.code, f"{entry.code} {entry.label}") for entry in guide_of(subsample).codes]


def _all_languages() -> forms.BooleanField:
    return forms.BooleanField(
        label=_("For the raters of every language"),
        required=False,
        help_text=_("Such as English anchors that every country codes. Otherwise only raters of its language get it."),
    )


class MarkForm(forms.Form):
    use = forms.ChoiceField(label=_("Use"), choices=USES)
    code = forms.ChoiceField(
        label=_("Right code"),
        required=False,
        help_text=_("A response without a settled human code takes it as your ruling."),
    )
    explanation = forms.CharField(
        label=_("Explanation"),
        required=False,
        max_length=5000,
        widget=forms.Textarea(attrs={"rows": 2, "dir": "auto"}),
        help_text=_("Raters read it after they answer in practice."),
    )
    all_languages = _all_languages()

    def __init__(self, subsample: Subsample, posted: Any, initial: dict[str, Any]) -> None:
        super().__init__(posted, prefix="exemplar", initial=initial)
        offer(self, "code", [("", _("Its human code")), *code_choices(subsample)])


class DrawForm(forms.Form):
    use = forms.ChoiceField(label=_("Use"), choices=USES, initial=Exemplar.Use.ANCHOR)
    count = forms.IntegerField(label=_("How many"), min_value=1, max_value=MOST_AT_ONCE, initial=30)
    subsample = forms.ModelChoiceField(Subsample.objects.none(), label=_("Language"), empty_label=None)
    batch = forms.ModelChoiceField(Batch.objects.none(), label=_("From"), required=False, empty_label=_("Any batch"))
    all_languages = _all_languages()

    def __init__(self, item: Item, posted: Any) -> None:
        super().__init__(posted, prefix="draw")
        subsample, batch = (self.fields[name] for name in ("subsample", "batch"))
        subsample.queryset = item.subsamples.order_by("language")  # type: ignore[attr-defined]
        subsample.label_from_instance = lambda one: language_name(one.language)  # type: ignore[attr-defined]
        batch.queryset = Batch.objects.filter(tallies__subsample__item=item).distinct()  # type: ignore[attr-defined]


class Percentage(forms.FloatField):
    """Shown from 0 to 100, and cleaned to a share."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=100, **kwargs)

    def clean(self, value: Any) -> float | None:
        number = super().clean(value)
        return None if number is None else round(number / 100, 6)


class RulesForm(forms.Form):
    required = forms.BooleanField(label=_("Raters must pass a qualifying set before live work"), required=False)
    set_size = forms.IntegerField(label=_("Responses in a set"), min_value=1, max_value=MOST)
    pass_share = Percentage(label=_("Pass mark (%)"), required=False)
    attempts = forms.IntegerField(label=_("Attempts"), min_value=1, max_value=MOST)
    check_share = Percentage(label=_("Share of checks (%)"))
    miss_limit = forms.IntegerField(label=_("Misses that pause"), min_value=1, max_value=MOST)
    miss_window = forms.IntegerField(label=_("Among the last checks"), min_value=1, max_value=MOST)

    def __init__(self, rules: QualificationRules, posted: Any) -> None:
        super().__init__(posted, prefix="rules")
        for name, field in self.fields.items():
            value = getattr(rules, name)
            self.initial[name] = f"{100 * value:g}" if isinstance(field, Percentage) and value is not None else value
