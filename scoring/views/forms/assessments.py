"""The form that names a new assessment."""

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _


class AssessmentForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, widget=forms.TextInput({"autofocus": True, "dir": "auto"}))
    key = forms.SlugField(
        label=_("Key"),
        max_length=50,
        required=False,
        help_text=_("Its short name in addresses and commands, which cannot change. Left empty, it follows the name."),
    )

    def clean_key(self) -> str:
        key = self.cleaned_data["key"] or slugify(self.cleaned_data.get("name", ""))[:50]
        if not key and "name" in self.cleaned_data:
            raise forms.ValidationError(_("Choose a key of Latin letters, digits, - and _."))
        return key
