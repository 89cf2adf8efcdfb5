"""Forms that create accounts and set passwords."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _

from scoring.models import User
from scoring.services.accounts.members import user_named


def _password(label: Any, help_text: Any = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=1000, widget=widget)


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        """The name as it is stored, under which failed attempts are counted too."""
        typed = self.cleaned_data["username"]
        user = user_named(typed)
        return user.username if user else typed

    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("The username or the password is wrong. Capital letters matter in the password."),
    }


class InvitationForm(forms.Form):
    """Asks for a name too if there is no account yet."""

    username = forms.CharField(label=_("Username"), max_length=150)
    new_password1 = _password(_("Password"), _("At least 8 characters, and not a common password."))
    new_password2 = _password(_("Password again"))

    def __init__(self, data: Any, user: User | None) -> None:
        super().__init__(data)
        self.user = user
        if user:
            del self.fields["username"]

    def clean_new_password1(self) -> str:
        password = self.cleaned_data["new_password1"]
        validate_password(password, self.user or User(username=self.cleaned_data.get("username", "")))
        return password

    def clean_new_password2(self) -> str:
        again = self.cleaned_data["new_password2"]
        if again != self.cleaned_data.get("new_password1", again):
            raise forms.ValidationError(_("The two passwords differ."))
        return again


class NewUserForm(forms.Form):
    username = forms.CharField(label=_("Username"), max_length=150)
    admin = forms.BooleanField(
        label=_("Administrator"), required=False, help_text=_("Opens every assessment and manages accounts.")
    )
