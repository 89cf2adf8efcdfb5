"""Fields that several forms share."""

from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from scoring.cascade.languages import canonical_language, language_name
from scoring.errors import OmethiError
from scoring.models import Assessment, Item, Subsample
from scoring.views.labels import COMPONENT_MEANINGS, SOURCE_LABELS
from scoring.views.showing import natural

COMPONENT_CHOICES = [
    (source.value, format_lazy("{}: {}", SOURCE_LABELS[source], meaning))
    for source, meaning in COMPONENT_MEANINGS.items()
]

NOT_A_PERCENTAGE = _("Give a percentage: 90 rather than 0.9.")


class PercentField(forms.FloatField):
    """Shows a share as a percentage. Its limits are percentages too."""

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        percentage = super().clean(value)
        return None if percentage is None else float(Decimal(str(percentage)) / 100)

    def has_changed(self, initial: Any, data: Any) -> bool:
        """Rounding a share for display is no change, which would retrain every subsample."""
        return super().has_changed(None if initial is None else float(self.prepare_value(initial)), data)


class TextArea(forms.CharField):
    """Several lines, in any writing direction, with the line ends that a file would have."""

    def __init__(self, *, rows: int = 3, max_length: int = 100_000, required: bool = False, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(widget=widget, max_length=max_length, required=required, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(TextArea):
    """A list, one entry a line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(" ".join(line.splitlines()) for line in value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(line.strip() for line in super().clean(value).split("\n") if line.strip()))


class LanguagesField(forms.CharField):
    """Languages that are typed, for those that the assessment has no responses in yet."""

    def __init__(self, **options: Any) -> None:
        help_text = _("Names or tags with commas between them, such as German, pt-BR, ara-jor.")
        super().__init__(required=False, max_length=1000, help_text=help_text, **options)

    def clean(self, value: Any) -> list[str]:
        try:
            return [canonical_language(tag.strip()) for tag in super().clean(value).split(",") if tag.strip()]
        except OmethiError as error:
            raise forms.ValidationError(str(error)) from error


def ticks(label: Any, *, help_text: Any = "", required: bool = False) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, help_text=help_text, required=required, widget=forms.CheckboxSelectMultiple
    )


def item_choices(items: QuerySet[Item]) -> list[tuple[int, str]]:
    return sorted(items.values_list("pk", "key"), key=lambda choice: natural(choice[1]))


def language_choices(assessment: Assessment, also: list[str] | None = None) -> list[tuple[str, str]]:
    used = Subsample.objects.filter(item__assessment=assessment).values_list("language", flat=True).distinct()
    return sorted(((tag, language_name(tag)) for tag in {*used, *(also or ())}), key=lambda choice: choice[1])


def offer(form: forms.BaseForm, name: str, choices: Any) -> None:
    """Give a field its choices, or drop an optional field that has none."""
    field: Any = form.fields[name]
    field.choices = list(choices)
    if not field.choices and not field.required:
        del form.fields[name]
