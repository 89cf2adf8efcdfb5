"""The coding screen and the panels that it loads."""

from babel import Locale
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import get_language
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from raters.api.serializers import LONGEST_COMMENT
from raters.services.queue import assigning as queue
from raters.services.queue import own_work
from raters.services.queue.candidates import subsamples_of
from raters.services.queue.hotkeys import code_buttons
from raters.services.review.guide_versions import changes
from raters.services.review.replies import read_replies, replies_to
from raters.views.coding_sync import owner_of, recent_pages, work_so_far
from scoring.cascade.languages import base_language
from scoring.models import Member, Role, Stimulus
from scoring.services.coding.guides import guide_of
from scoring.views.access import requires
from scoring.views.showing import natural


@never_cache
@require_safe
@requires(Role.RATER)
def screen(request: HttpRequest, member: Member) -> HttpResponse:
    start = {"owner": owner_of(member.user), **work_so_far(member)}
    return render(request, "raters/coding/screen.html", {"start": start, "longest_comment": LONGEST_COMMENT})


@never_cache
@require_safe
@requires(Role.RATER)
def pages(request: HttpRequest, member: Member) -> HttpResponse:
    start = {"owner": owner_of(member.user), "today": own_work.coded_today(member), "pages": recent_pages(member)}
    context = {"start": start, "longest_comment": LONGEST_COMMENT, "by_pages": True}
    return render(request, "raters/groups/pages.html", context)


@never_cache
@require_safe
@requires(Role.RATER)
def guide(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    subsample = get_object_or_404(subsamples_of(member).select_related("item"), pk=pk)
    wording = guide_of(subsample)
    since = request.GET.get("since") or own_work.guide_last_used(member, subsample)
    changed = since in map(str, range(1, int(wording.version)))
    context = {
        "subsample": subsample,
        "guide": wording,
        "explained": any(entry.label or entry.description or entry.example for entry in wording.codes),
        "changed": changed,
        "changes": changes(subsample, int(since), int(wording.version)) if changed else [],
        "codes": code_buttons(wording),
        "stimulus": Stimulus.objects.filter(item=subsample.item).values("description").first(),
    }
    return render(request, "raters/coding/guide.html", context)


@never_cache
@require_safe
@requires(Role.RATER)
def idle(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "raters/coding/idle.html", {"obstacles": own_work.obstacles_of(member)})


@never_cache
@require_safe
@requires(Role.RATER)
def items(request: HttpRequest, member: Member) -> HttpResponse:
    mine = subsamples_of(member)
    left = own_work.backlog(mine)
    waiting = mine.filter(pk__in=list(left)).select_related("item")
    ordered = sorted(waiting, key=lambda one: (-one.priority, natural(one.item.key), one.language))
    names = Locale.parse(get_language(), sep="-").languages
    rows = [(one, names.get(base_language(one.language), ""), left[one.pk]) for one in ordered]
    return render(request, "raters/coding/items.html", {"rows": rows})


@never_cache
@requires(Role.RATER)
def replies(request: HttpRequest, member: Member) -> HttpResponse:
    """How many are unread or, to a POST, the replies themselves."""
    if request.method == "POST":
        shown, unread = read_replies(member)
        return render(request, "raters/coding/replies.html", {"replies": shown, "unread": unread})
    return render(request, "raters/coding/unread.html", {"unread": sum(reply.unread for reply in replies_to(member))})


@require_POST
@requires(Role.RATER)
def switch(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    queue.switch(member, subsample_id=pk)
    return redirect("coding", member.assessment.key)
