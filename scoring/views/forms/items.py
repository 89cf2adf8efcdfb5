"""Forms for an item's wording, codes and stimulus."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from scoring.models import Code, Item, Subsample
from scoring.views.forms.fields import LinesField, TextArea, item_choices, offer, ticks

WORDING = ("label", "description", "example")


class GuideForm(forms.Form):
    stem = TextArea(label=_("Question"), help_text=_("As students read it."))
    guide = TextArea(label=_("Coding guide"), rows=8, help_text=_("Markdown works: **bold**, lists and tables."))
    references = LinesField(label=_("Reference answers"), help_text=_("Answers that earn full credit, one a line."))

    def __init__(self, data: Any, edited: Item | Subsample) -> None:
        super().__init__(data, initial={name: getattr(edited, name) for name in self.base_fields})


class ItemForm(GuideForm):
    key = forms.CharField(
        label=_("Name"), max_length=200, required=False, help_text=_("Later files may still use its earlier names.")
    )
    domain = forms.CharField(label=_("Domain"), max_length=200, required=False)
    by_groups = forms.NullBooleanField(
        label=_("Code by groups"),
        help_text=_("Raters get pages of like responses, give each page one code, and mark its exceptions."),
        widget=forms.Select(
            choices=[("", _("Only while one person works alone")), (True, _("Yes")), (False, _("No, one by one"))]
        ),
    )
    field_order = ["key", "domain", "by_groups"]


class CodeWordingForm(forms.Form):
    label = forms.CharField(label=_("Label"), max_length=200, required=False, widget=forms.TextInput({"dir": "auto"}))
    description = TextArea(label=_("Description"), rows=2)
    example = TextArea(label=_("Example"), rows=2)

    @classmethod
    def in_language(cls, data: Any, code: Code, subsample: Subsample) -> "CodeWordingForm":
        form = cls(data, prefix=f"code{code.pk}", initial=subsample.code_wording.get(code.value))
        for name in WORDING:
            form.fields[name].widget.attrs["placeholder"] = getattr(code, name)
        return form


class CodeForm(CodeWordingForm):
    value = forms.CharField(label=_("Code"), max_length=50)
    score = forms.FloatField(label=_("Score"), required=False, min_value=-1_000_000, max_value=1_000_000)
    missing = forms.ChoiceField(
        label=_("Or missing, as"),
        required=False,
        choices=[("", _("not missing")), *(Code._meta.get_field("missing").choices or ())],
    )

    def __init__(self, data: Any, code: Code | None) -> None:
        super().__init__(data, initial={name: getattr(code, name) for name in self.base_fields} if code else {})
        if code:
            del self.fields["value"]


class ScaleForm(forms.Form):
    items = ticks(_("Items"), required=True)
    highest = forms.IntegerField(
        label=_("Highest score"), initial=1, min_value=1, max_value=20, help_text=_("1 for right or wrong.")
    )

    def __init__(self, data: Any, items: QuerySet[Item]) -> None:
        super().__init__(data, initial={"items": [item.pk for item in items]})
        offer(self, "items", item_choices(items))


class MergeForm(forms.Form):
    into = forms.ChoiceField(label=_("Merge into"))

    def __init__(self, data: Any, code: Code) -> None:
        super().__init__(data)
        others = code.item.codes.exclude(pk=code.pk).filter(retired=False)
        offer(self, "into", [("", ""), *((other.pk, f"{other.value} {other.label}") for other in others)])


class StimulusForm(forms.Form):
    image = forms.FileField(
        label=_("Image"),
        required=False,
        help_text=_("PNG, JPEG, GIF or WebP, up to 5 MB."),
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/gif,image/webp"}),
    )
    description = forms.CharField(
        label=_("What it shows"), max_length=2000, required=False, help_text=_("For raters who use a screen reader.")
    )
