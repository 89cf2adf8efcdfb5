"""Each language's list of answers that are no attempt."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from scoring.errors import OmethiError
from scoring.models import Member, Role
from scoring.services.grouping.non_attempts import change_list, proposals
from scoring.views.access import requires
from scoring.views.forms.fields import LinesField, language_choices
from scoring.views.showing import ids_in, posted, refusals


class EntriesForm(forms.Form):
    typed = LinesField(label=gettext_lazy("Add answers"), help_text=gettext_lazy("One a line."))


@requires(Role.LEAD)
def non_attempts(request: HttpRequest, member: Member) -> HttpResponse:
    assessment, form = member.assessment, EntriesForm(posted(request))
    languages = dict(language_choices(assessment))
    asked = request.GET.get("language")
    language = asked if asked in languages else next(iter(languages), "")
    proposed = [text.replace("\0", "") for text in request.POST.getlist("proposed")]
    dropped = ids_in(request.POST.getlist("remove"))
    if form.is_valid():
        with refusals(form):
            if not language or asked not in (None, language):
                raise OmethiError(_("This assessment has no responses in that language."))
            add = [*proposed, *form.cleaned_data["typed"]]
            added, removed = change_list(assessment, language, add=add, remove=dropped, actor=member.user)
            if added or removed:
                done = _("Added: %(added)d. Removed: %(removed)d. Open machine codes are being decided again.")
                messages.success(request, done % {"added": added, "removed": removed})
            else:
                messages.info(request, _("Nothing has changed."))
            return redirect(request.get_full_path())
    context = {
        "form": form,
        "languages": languages,
        "language": language,
        "entries": assessment.non_attempts.filter(language=language),
        "proposals": proposals(assessment, language),
        "proposed": proposed,
        "dropped": dropped,
    }
    return render(request, "items/non_attempts.html", context)
