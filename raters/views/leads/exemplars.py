"""Exemplars, an item's rules, and who may code it."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from raters.models import Exemplar
from raters.services.monitoring import qualifications
from raters.services.qualification import judging as qualification
from raters.services.qualification.exemplars import draw_set, mark_one, retire
from raters.views.leads.exemplar_forms import DrawForm, MarkForm, RulesForm
from scoring.cascade.records import Source
from scoring.models import Member, Response, Role
from scoring.views.access import requires, response_of
from scoring.views.showing import natural, page_of, posted, refusals

QUALIFICATION_ACTIONS = {
    "pause": qualification.pause,
    "lift": qualification.lift_pause,
    "attempt": qualification.grant_attempt,
    "qualify": qualification.qualify,
}


@requires(Role.LEAD)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    context = {
        "rows": sorted(qualifications.item_rows(member.assessment), key=lambda row: natural(row.item.key)),
        "held_up": qualifications.held_up(member.assessment),
    }
    return render(request, "raters/exemplars/overview.html", context)


@requires(Role.LEAD)
def of_item(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    item = get_object_or_404(member.assessment.items, pk=pk)
    rules = RulesForm(qualification.rules_of(item), posted(request, "rules"))
    draw = DrawForm(item, posted(request, "draw"))
    if rules.is_valid():
        with refusals(rules):
            saved = qualification.set_rules(item, actor=member.user, **rules.cleaned_data)
            messages.success(request, _("The rules are saved."))
            marked = item.exemplars.filter(use=Exemplar.Use.QUALIFYING, retired=False).count()
            if saved.required and marked < saved.set_size:
                told = _(
                    "A set takes %(size)d responses, and %(marked)d are marked for it. Nobody can qualify "
                    "until you mark more or make the set smaller."
                )
                messages.warning(request, told % {"size": saved.set_size, "marked": marked})
            return redirect(request.path)
    if draw.is_valid():
        with refusals(draw):
            count = len(draw_set(**draw.cleaned_data, actor=member.user))
            told = ngettext("Marked %(count)d response.", "Marked %(count)d responses.", count)
            messages.success(request, told % {"count": count})
            return redirect(request.path)
    context = {
        "item": item,
        "rules": rules,
        "draw": draw,
        "pass_share": qualification.pass_share(item),
        "raters": qualifications.raters_on(item),
        "page": page_of(request, qualifications.exemplars_of(item), size=25),
    }
    return render(request, "raters/exemplars/item.html", context)


@requires(Role.LEAD)
@require_POST
def change_qualification(request: HttpRequest, member: Member, pk: int, user_id: int) -> HttpResponse:
    item = get_object_or_404(member.assessment.items, pk=pk)
    rater = get_object_or_404(member.assessment.members, user_id=user_id).user
    if request.POST.get("action") not in QUALIFICATION_ACTIONS:
        raise BadRequest
    QUALIFICATION_ACTIONS[request.POST["action"]](rater, item=item, actor=member.user)
    return redirect("item_exemplars", member.assessment.key, item.pk)


@requires(Role.LEAD)
def panel(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """A response's exemplar form: a panel of its page by htmx, and otherwise a page of its own."""
    response = response_of(member, pk)
    exemplar = Exemplar.objects.filter(response=response).first()
    initial = {name: getattr(exemplar, name) for name in MarkForm.base_fields} if exemplar else {}
    form = MarkForm(response.subsample, request.POST or None, initial=initial)
    if request.POST.get("action") == "retire" and exemplar:
        retire(exemplar, actor=member.user)
        return _saved(request, member, response)
    if form.is_valid():
        with refusals(form):
            mark_one(response, **form.cleaned_data, actor=member.user)
            return _saved(request, member, response)
    context = {"response": response, "exemplar": exemplar, "form": form, "blank": response.source == Source.BLANK}
    template = "panel" if request.headers.get("HX-Request") else "mark"
    return render(request, f"raters/exemplars/{template}.html", context | {"in_page": template == "panel"})


def _saved(request: HttpRequest, member: Member, response: Response) -> HttpResponse:
    if request.headers.get("HX-Request"):
        return redirect(request.path)
    messages.success(request, _("The exemplar is saved."))
    return redirect("item_exemplars", member.assessment.key, response.subsample.item_id)
