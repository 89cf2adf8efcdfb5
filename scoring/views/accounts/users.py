"""Signing in, passwords, one-time links, and the administrator's list of users."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from scoring.models import User
from scoring.services.accounts import invitations
from scoring.services.accounts import users as accounts
from scoring.services.accounts.members import create_user
from scoring.views.access import administrators_only, user_of
from scoring.views.forms.accounts import InvitationForm, NewUserForm, SignInForm
from scoring.views.showing import containing, page_of, posted, refusals, search_term


class SignIn(auth.LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, no_accounts=not User.objects.exists())


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/password_change.html"
    success_url = reverse_lazy("home")
    success_message = gettext_lazy("Your password is changed.")


@login_not_required
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = invitations.find_invitation(secret)
    if found is None:
        return render(request, "accounts/lapsed.html", status=404)
    form = InvitationForm(posted(request), found.user)
    if form.is_valid():
        with refusals(form):
            name, password = form.cleaned_data.get("username", ""), form.cleaned_data["new_password1"]
            user = invitations.accept(found, password=password, name=name)
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect("home")
    return render(request, "accounts/invitation.html", {"form": form, "invited": found.user})


def show_links(request: HttpRequest, invited: Iterable[tuple[User, str | None]], *, back: str) -> HttpResponse:
    """Only digests are stored, so this answer is the one place where the links stand."""
    links = [(user, path and request.build_absolute_uri(path)) for user, path in invited]
    host = split_domain_port(request.get_host())[0]
    local = host if host in ("localhost", "127.0.0.1", "[::1]") else ""
    context = {"links": links, "back": back, "days": invitations.LIFETIME.days, "local": local}
    page = render(request, "accounts/links.html", context)
    add_never_cache_headers(page)
    return page


@administrators_only
def users(request: HttpRequest) -> HttpResponse:
    form, actor = NewUserForm(posted(request)), user_of(request)
    if form.is_valid():
        with refusals(form):
            user = create_user(form.cleaned_data["username"], admin=form.cleaned_data["admin"], actor=actor)
            return show_links(request, [(user, invitations.invitation_link(user, actor=actor))], back=request.path)
    search = search_term(request)
    rows = User.objects.filter(containing("username", search)).prefetch_related("memberships__assessment")
    context = {"form": form, "search": search, "page": page_of(request, rows.order_by("username"))}
    return render(request, "accounts/users.html", context)


@require_POST
@administrators_only
def change_user(request: HttpRequest, pk: int) -> HttpResponse:
    user, actor = get_object_or_404(User, pk=pk), user_of(request)
    with refusals(request):
        match action := request.POST.get("action"):
            case "link":
                link = invitations.invitation_link(user, actor=actor)
                return show_links(request, [(user, link)], back=str(reverse_lazy("users")))
            case "activate" | "deactivate":
                accounts.set_active(user, action == "activate", actor=actor)
            case "promote" | "demote":
                accounts.set_administrator(user, action == "promote", actor=actor)
            case _:
                return redirect("users")
        messages.success(request, _("%(name)s’s account is changed.") % {"name": user.username})
    return redirect("users")
