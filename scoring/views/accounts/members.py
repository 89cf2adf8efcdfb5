"""An assessment's members: inviting them, their roles, and who codes what by when."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from scoring.models import Member, Role, Subsample
from scoring.services.accounts import invitations, staffing
from scoring.services.accounts.members import remove_member, set_member
from scoring.services.figures.attention import staffing_gaps
from scoring.views.access import requires
from scoring.views.accounts.users import show_links
from scoring.views.forms.fields import language_choices
from scoring.views.forms.members import AssignForm, InviteForm, RoleForm, ScheduleForm, ScopeForm
from scoring.views.showing import posted, refusals


@requires(Role.COORDINATOR)
def members(request: HttpRequest, member: Member) -> HttpResponse:
    assessment = member.assessment
    form = InviteForm(posted(request), assessment)
    if form.is_valid():
        with refusals(form):
            asked = {name: form.cleaned_data[name] for name in ("names", "role", "languages")}
            return show_links(request, staffing.invite(assessment, **asked, actor=member.user), back=request.path)
    rows = assessment.members.select_related("user").prefetch_related("items").order_by("user__username")
    return render(request, "members/list.html", {"form": form, "members": rows, "gaps": staffing_gaps(assessment)})


@requires(Role.COORDINATOR)
def edit_member(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    assessment = member.assessment
    edited = get_object_or_404(assessment.members, pk=pk)
    to_code = edited.user == member.user and request.GET.get("then") == "coding"
    languages = edited.languages
    if to_code and not languages and len(known := language_choices(assessment)) == 1:
        languages = [known[0][0]]
    role = RoleForm(posted(request), assessment, initial={"role": edited.role, "languages": languages})
    items = list(edited.items.values_list("pk", flat=True))
    scope = ScopeForm(posted(request), assessment, initial={"items": items, "domains": edited.domains})
    if role.is_valid() and scope.is_valid():
        with refusals(role), transaction.atomic():
            asked = {name: role.cleaned_data[name] for name in ("role", "languages")}
            saved = set_member(assessment, edited.user, **asked, actor=member.user)
            staffing.assign([saved], items=scope.chosen_items(), domains=scope.chosen_domains(), actor=member.user)
            if to_code:
                return redirect("coding", assessment.key)
            messages.success(request, _("Saved %(name)s.") % {"name": edited.user.username})
            stepped_down = edited.user == member.user and saved.role != Role.COORDINATOR
            return redirect("home") if stepped_down else redirect("members", assessment.key)
    may_reset = edited.user != member.user and invitations.may_reset(member.user, edited.user)
    context = {"edited": edited, "role": role, "scope": scope, "may_reset": may_reset, "to_code": to_code}
    return render(request, "members/member.html", context)


@require_POST
@requires(Role.COORDINATOR)
def member_link(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    user = get_object_or_404(member.assessment.members, pk=pk).user
    back = reverse("members", args=[member.assessment.key])
    with refusals(request):
        return show_links(request, [(user, invitations.invitation_link(user, actor=member.user))], back=back)
    return redirect(back)


@require_POST
@requires(Role.COORDINATOR)
def member_remove(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    removed = get_object_or_404(member.assessment.members, pk=pk)
    with refusals(request):
        remove_member(removed, actor=member.user)
        messages.success(request, _("Removed %(name)s. Their ratings stay.") % {"name": removed.user.username})
        if removed.user == member.user:
            return redirect("home")
    return redirect("members", member.assessment.key)


@requires(Role.COORDINATOR)
def plan(request: HttpRequest, member: Member) -> HttpResponse:
    assessment = member.assessment
    assign = AssignForm(posted(request, "assign"), assessment)
    schedule = ScheduleForm(posted(request, "schedule"), assessment)
    if assign.is_valid():
        with refusals(assign):
            staffing.assign(
                assign.chosen_members(),
                items=assign.chosen_items(),
                domains=assign.chosen_domains(),
                languages=assign.cleaned_data.get("languages", ()),
                actor=member.user,
            )
            messages.success(request, _("The members are assigned."))
            return redirect("members", assessment.key)
    if schedule.is_valid():
        asked = {name: schedule.cleaned_data[name] for name in ("priority", "deadline")}
        count = staffing.schedule(assessment, schedule.chosen_subsamples(), **asked, actor=member.user)
        done = ngettext("Scheduled %(count)d subsample.", "Scheduled %(count)d subsamples.", count)
        messages.success(request, done % {"count": count})
        return redirect(request.path)
    subsamples = Subsample.objects.filter(item__assessment=assessment).exclude(priority=0, deadline=None)
    counted = subsamples.values("priority", "deadline", "language").annotate(count=Count("id"))
    context = {"assign": assign, "schedule": schedule, "gaps": staffing_gaps(assessment)}
    return render(request, "members/plan.html", context | {"scheduled": counted.order_by("-priority", "deadline")})
