"""The bar that narrows a lead's page to a language, an item, a batch or a period."""

from collections.abc import Collection
from datetime import timedelta
from functools import cached_property

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from raters.services.selection import Selection, readable_languages
from scoring.models import Batch, Item, Member
from scoring.views.forms.fields import item_choices, language_choices

ALL = "all"


class Filters(forms.Form):
    language = forms.ChoiceField(label=_("Language"), required=False)
    item = forms.ModelChoiceField(Item.objects.none(), label=_("Item"), required=False)
    batch = forms.ModelChoiceField(Batch.objects.none(), label=_("Batch"), required=False, empty_label=_("All batches"))
    days = forms.TypedChoiceField(
        label=_("Period"),
        required=False,
        coerce=int,
        choices=[("", _("All days")), (1, _("Today")), (3, _("Last 3 days")), (7, _("Last 7 days"))],
    )

    def __init__(self, request: HttpRequest, member: Member, *, also: Collection[str] = (), reads: bool = False):
        """Language and item are always offered. A page that `reads` responses starts in a lead's own languages."""
        super().__init__(request.GET)
        self.assessment = assessment = member.assessment
        self.own_languages = readable_languages(member) if reads else None
        everything, items = _("All languages"), assessment.items.all()
        start = [("", everything)] if self.own_languages is None else [("", _("My languages")), (ALL, everything)]
        offered: dict[str, dict[str, object]] = {
            "language": {"choices": start + sorted(language_choices(assessment))},
            "item": {"queryset": items, "choices": [("", _("All items")), *item_choices(items)]},
            "batch": {"queryset": assessment.batches.visible()},
        }
        self.fields = {name: self.fields[name] for name in ("language", "item", *also)}
        for name, field in self.fields.items():
            for attribute, value in offered.get(name, {}).items():
                setattr(field, attribute, value)

    @cached_property
    def selection(self) -> Selection:
        """A value that is not on offer shows its error, and narrows nothing."""
        self.is_valid()
        language, days = self.cleaned_data.get("language"), self.cleaned_data.get("days")
        return Selection(
            self.assessment,
            languages=None if language == ALL else (language,) if language else self.own_languages,
            item=self.cleaned_data.get("item"),
            batch=self.cleaned_data.get("batch"),
            since=timezone.localdate() - timedelta(days=days - 1) if days else None,
        )
