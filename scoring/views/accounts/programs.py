"""The pages for people who write programs against the site: their tokens, and the API's reference."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from scoring.services.accounts.tokens import issue_token, revoke_token
from scoring.views.access import user_of
from scoring.views.showing import posted


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=100, help_text=_("Such as “Delivery platform”."))


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user, form, secret = user_of(request), TokenForm(posted(request)), None
    if form.is_valid() and user.tokens.filter(name=form.cleaned_data["name"]).exists():
        form.add_error("name", _("You have a token of this name already. Revoke it, or choose another name."))
    if form.is_valid():
        secret, form = issue_token(user, name=form.cleaned_data["name"], actor=user), TokenForm()
    return render(
        request, "programs/tokens.html", {"form": form, "secret": secret, "tokens": user.tokens.order_by("pk")}
    )


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    revoke_token(get_object_or_404(user.tokens, pk=pk), actor=user)
    return redirect("tokens")
