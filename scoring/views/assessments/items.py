"""Editing an item's wording, codes and stimulus."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from scoring.errors import OmethiError
from scoring.models import Item, Member, Role, Stimulus, Subsample
from scoring.services.assessments import codes
from scoring.services.assessments.items import (
    LARGEST_STIMULUS,
    Picture,
    describe_stimulus,
    edit_item,
    edit_wording,
    read_picture,
    remove_stimulus,
    set_stimulus,
)
from scoring.services.figures.attention import codeless_items
from scoring.views.access import requires, subsample_of
from scoring.views.forms.items import CodeForm, CodeWordingForm, GuideForm, ItemForm, MergeForm, ScaleForm, StimulusForm
from scoring.views.showing import posted, refusals


@requires(Role.LEAD)
def item(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    """Leads read it; coordinators edit it."""
    shown, action = get_object_or_404(member.assessment.items, pk=pk), request.POST.get("action")
    if request.method == "POST" and member.role != Role.COORDINATOR:
        raise PermissionDenied
    stored = Stimulus.objects.filter(item=shown).defer("content").first()
    form = ItemForm(posted(request), shown)
    picture = StimulusForm(
        posted(request), request.FILES or None, initial={"description": stored and stored.description}
    )
    if form.is_valid() and picture.is_valid():
        # One form, so that no button loses what was typed beside it.
        with refusals(form):
            file, description = picture.cleaned_data["image"], picture.cleaned_data["description"]
            image = read_picture(file.read(LARGEST_STIMULUS + 1)) if file and action != "remove_stimulus" else None
            with transaction.atomic():
                edit_item(Item.objects.get(pk=pk), actor=member.user, **form.cleaned_data)
                _save_stimulus(shown, member, action, stored is not None, image, description)
            return _saved(request, shown)
    context = {
        "item": shown,
        "form": form,
        "picture": picture,
        "stimulus": stored,
        "subsamples": shown.subsamples.defer(*Subsample.LARGE).order_by("language"),
    }
    return render(request, "items/item.html", context)


def _save_stimulus(
    owner: Item, member: Member, action: str | None, has_one: bool, image: Picture | None, description: str
) -> None:
    if action == "remove_stimulus":
        remove_stimulus(owner, actor=member.user)
    elif image:
        set_stimulus(owner, picture=image, description=description, actor=member.user)
    elif action == "stimulus" or (description and not has_one):
        raise OmethiError(_("Choose an image to upload. Nothing has been saved yet."))
    else:
        describe_stimulus(owner, description=description, actor=member.user)


@requires(Role.RATER)
def stimulus(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    image = get_object_or_404(Stimulus, item__assessment=member.assessment, item=pk)
    return HttpResponse(bytes(image.content), image.content_type, headers={"Cache-Control": "private, no-cache"})


@requires(Role.COORDINATOR)
def scale(request: HttpRequest, member: Member) -> HttpResponse:
    codeless = codeless_items(member.assessment)
    form = ScaleForm(posted(request), codeless)
    if form.is_valid():
        with refusals(form):
            chosen, highest = codeless.filter(pk__in=form.cleaned_data["items"]), form.cleaned_data["highest"]
            codes.add_scale(chosen, highest=highest, actor=member.user)
            messages.success(request, _("Added the codes 0 to %(highest)d.") % {"highest": highest})
            return redirect("scale" if codeless.all().exists() else "assessment", member.assessment.key)
    return render(request, "items/scale.html", {"form": form, "codeless": codeless})


@requires(Role.COORDINATOR)
def new_code(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    owner, form = get_object_or_404(member.assessment.items, pk=pk), CodeForm(posted(request), None)
    if form.is_valid():
        with refusals(form):
            codes.add_code(owner, actor=member.user, **form.cleaned_data)
            return _saved(request, owner)
    return render(request, "items/code.html", {"item": owner, "form": form})


@requires(Role.COORDINATOR)
def code(request: HttpRequest, member: Member, pk: int, code_pk: int) -> HttpResponse:
    owner, action = get_object_or_404(member.assessment.items, pk=pk), request.POST.get("action")
    edited = get_object_or_404(owner.codes, pk=code_pk)
    form = CodeForm(posted(request, "edit"), edited)
    merge = MergeForm(posted(request, "merge"), edited)
    if form.is_valid():
        with refusals(form):
            codes.edit_code(edited, actor=member.user, **form.cleaned_data)
            return _saved(request, owner)
    if merge.is_valid():
        with refusals(merge):
            count = codes.merge_code(edited, into=owner.codes.get(pk=merge.cleaned_data["into"]), actor=member.user)
            done = ngettext("Merged: %(count)d response changed.", "Merged: %(count)d responses changed.", count)
            return _saved(request, owner, done % {"count": count})
    if action == "remove":
        with refusals(request):
            codes.remove_code(edited, actor=member.user)
            return _saved(request, owner)
    return render(request, "items/code.html", {"item": owner, "code": edited, "form": form, "merge": merge})


@requires(Role.LEAD)
def wording(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    subsample = subsample_of(member, pk)
    form = GuideForm(posted(request), subsample)
    for name in ("stem", "guide"):
        form.fields[name].widget.attrs["placeholder"] = getattr(subsample.item, name)
    parts = [(one, CodeWordingForm.in_language(posted(request), one, subsample)) for one in subsample.item.codes.all()]
    if form.is_valid() and all(part.is_valid() for _code, part in parts):
        own = {one.value: {name: text for name, text in part.cleaned_data.items() if text} for one, part in parts}
        code_wording = {value: texts for value, texts in own.items() if texts}
        edit_wording(subsample, actor=member.user, **form.cleaned_data, code_wording=code_wording)
        messages.success(request, _("Saved. Raters see the change before their next code."))
        return redirect("subsample", member.assessment.key, pk)
    return render(request, "items/wording.html", {"subsample": subsample, "form": form, "parts": parts})


def _saved(request: HttpRequest, edited: Item, message: str = "") -> HttpResponse:
    messages.success(request, message or _("Saved. Raters see the change before their next code."))
    return redirect("item", edited.assessment.key, edited.pk)
