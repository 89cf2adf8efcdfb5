"""Sets responses aside as exemplars and anchors."""

import random

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from raters.models import Exemplar
from scoring.cascade.records import HUMAN_SOURCES, Source
from scoring.errors import OmethiError
from scoring.models import Batch, Rating, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.coding.current_code import current_code
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.ratings import adjudicate
from scoring.services.coding.rescoring import request_training

MOST_AT_ONCE = 2000


@transaction.atomic
def mark(
    responses: QuerySet[Response],
    *,
    use: str,
    code: str = "",
    explanation: str = "",
    all_languages: bool = False,
    actor: User | None,
) -> list[Exemplar]:
    """Mark one assessment's responses, or change their marks. Without `code`, each keeps its human code."""
    if use not in Exemplar.MARKED_USES:
        message = _("'%(use)s' is no use of an exemplar. Choose one of %(uses)s.")
        raise OmethiError(message % {"use": use, "uses": ", ".join(Exemplar.MARKED_USES)})
    chosen = list(responses.select_related("subsample__item", "batch").order_by("subsample", "pk")[: MOST_AT_ONCE + 1])
    if len(chosen) > MOST_AT_ONCE:
        message = _("At most %(count)d responses can be marked at once. Narrow the search.")
        raise OmethiError(message % {"count": MOST_AT_ONCE})
    fields = {"use": use, "explanation": explanation, "all_languages": all_languages, "created_by": actor}
    marked = []
    for response in chosen:
        own = {"item": response.subsample.item, "code": _right_code(response, use, code), "retired": False}
        exemplar, _created = Exemplar.objects.update_or_create(response=response, defaults=fields | own)
        _mark_answers(exemplar)
        marked.append(exemplar)
        if exemplar.code and response.reason and actor and response.batch.state == Batch.State.OPEN:
            # Every rater will meet it as an exemplar, so none would be left to code it.
            adjudicate(response.pk, user=actor, code=exemplar.code)
    if not marked:
        return []
    if use == Exemplar.Use.ANCHOR:
        _keep_out_of_training(chosen, actor)
    elif former := [response.pk for response in chosen if response.never_teaches]:
        _let_train_again(Response.objects.filter(pk__in=former))
    log(marked[0].item.assessment, actor, "exemplar.marked", f"Marked {len(marked)} response(s) as {use}.")
    return marked


def draw_set(
    subsample: Subsample, *, use: str, count: int, batch: Batch | None, all_languages: bool, actor: User
) -> list[Exemplar]:
    """Mark a random sample of the human-coded responses that are no exemplars yet."""
    coded = subsample.responses.visible().exclude(text="")
    coded = coded.filter(source__in=HUMAN_SOURCES, reason="", exemplar=None, excluded=False)
    ids = list((coded.filter(batch=batch) if batch else coded).values_list("pk", flat=True))
    if len(ids) < count:
        message = _(
            "%(subsample)s has %(found)d human-coded responses to draw from here, and you asked for %(count)d. "
            "Ask for fewer, or import coded responses first."
        )
        raise OmethiError(message % {"subsample": subsample, "found": len(ids), "count": count})
    chosen = Response.objects.filter(pk__in=random.sample(ids, count))
    return mark(chosen, use=use, all_languages=all_languages, actor=actor)


def mark_one(response: Response, *, use: str, code: str, explanation: str, all_languages: bool, actor: User) -> None:
    """An open response without a settled human code takes the right code as a ruling.

    Left as it was, it could wait for raters who have all met it as an exemplar, or be an anchor that later trains.
    """
    with ledger_for(response.subsample_id) as ledger:
        state = ledger.state(response.pk)
        if not (state.closed or state.source == Source.BLANK) and (state.reason or state.source not in HUMAN_SOURCES):
            if not code:
                raise OmethiError(_("This response has no settled human code. Choose the right code for it."))
            adjudicate(response.pk, user=actor, code=code)
        chosen = Response.objects.filter(pk=response.pk)
        mark(chosen, use=use, code=code, explanation=explanation, all_languages=all_languages, actor=actor)


@transaction.atomic
def retire(exemplar: Exemplar, *, actor: User | None) -> None:
    """Stop serving an exemplar. Its answers stay, and a retired anchor stays out of training."""
    if Exemplar.objects.filter(pk=exemplar.pk, retired=False).update(retired=True):
        summary = f"Retired a {exemplar.use} exemplar of {exemplar.item}."
        log(exemplar.item.assessment, actor, "exemplar.retired", summary)
    exemplar.retired = True


def follow_ruling(response_ids: list[int], code: str) -> None:
    """Give the exemplars among these responses a lead's new code, or raters would miss them by being right."""
    for exemplar in Exemplar.objects.filter(response__in=response_ids).exclude(code=code):
        exemplar.code = code
        # A pilot's work is done, and if its response is ever sent back, raters must get it.
        exemplar.retired |= exemplar.use == Exemplar.Use.PILOT
        exemplar.save(update_fields=["code", "retired"])
        _mark_answers(exemplar)


def _mark_answers(exemplar: Exemplar) -> None:
    answered = exemplar.answers.exclude(code="")
    answered.update(correct=False if exemplar.code else None)
    answered.filter(code=exemplar.code).update(correct=True)


def _keep_out_of_training(responses: list[Response], actor: User | None) -> None:
    anchors = Response.objects.filter(pk__in=[response.pk for response in responses])
    exclude_history(anchors, excluded=True, actor=actor, summary="Anchors never train.", picked=True)
    # Those without a human code may yet get one.
    for subsample_id in sorted({response.subsample_id for response in responses}):
        with ledger_for(subsample_id) as ledger:
            for state in ledger.states(anchors):
                evidence = state.still_evidence or not state.excluded
                ledger.change(state, state._replace(excluded=True, still_evidence=evidence, never_teaches=True))


def _let_train_again(anchors: QuerySet[Response]) -> None:
    """Those that were excluded before they became anchors stay so, and so do copies."""
    # An amended code would stand in for the blind one that its member of the sample never got.
    blind = Rating.objects.filter(response=OuterRef("pk"), first_blind=True)
    anchors = anchors.exclude(~Exists(blind), in_sample=True, imported=False, amendments__isnull=False)
    copies = set(anchors.exclude(copy_of="").values_list("pk", flat=True))
    for subsample_id in sorted(set(anchors.values_list("subsample_id", flat=True))):
        with ledger_for(subsample_id) as ledger:
            for state in ledger.states(anchors):
                excluded = state.id in copies or (state.excluded and not state.still_evidence)
                ledger.change(state, state._replace(excluded=excluded, still_evidence=False, never_teaches=False))
            request_training(Subsample.objects.filter(pk=subsample_id))


def _right_code(response: Response, use: str, code: str) -> str:
    if response.source == Source.BLANK:
        raise OmethiError(_("Response %(id)s is blank, so it cannot be an exemplar.") % {"id": response.external_id})
    code = code or (response.code if response.source in HUMAN_SOURCES and not response.disputed else "")
    if not code and use != Exemplar.Use.ANCHOR:
        message = _("Response %(id)s has no settled human code. Choose the right code for it.")
        raise OmethiError(message % {"id": response.external_id})
    return code and current_code(response.subsample.item, code)
