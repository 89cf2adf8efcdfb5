"""Changes codes of a closed batch, with a reason, and keeps the old ones on record."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.models import Amendment, Batch, Rating, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.codes import too_high_for_a_blank
from scoring.services.coding.current_code import current_code
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.ledger import Ledger, State, ledger_for, lock_subsamples
from scoring.services.coding.rescoring import request_training
from scoring.services.signals import code_corrected

_CLEARED = {"reason": "", "confidence": None, "version_id": None, "disputed": False, "flagged": False}
_MOST_GROUPS = 20
"""More FLM groups than this are left to the training that follows."""


def amendable(responses: QuerySet[Response]) -> QuerySet[Response]:
    return responses.filter(batch__state=Batch.State.CLOSED)


@transaction.atomic
def amend(responses: QuerySet[Response], *, code: str, reason: str, actor: User) -> int:
    """Give the code to all of these that are in closed batches, or to none. Returns how many had another."""
    if not reason.strip():
        raise OmethiError(_("An amendment needs a reason."))
    chosen, amended = Response.objects.filter(pk__in=amendable(responses).values("pk")), 0
    for subsample_id in lock_subsamples(Subsample.objects.filter(pk__in=chosen.values("subsample"))):
        with ledger_for(subsample_id) as ledger:
            value = current_code(ledger.subsample.item, code, ledger.codes)
            if states := [state for state in ledger.states(chosen) if state.code != value]:
                _amend(ledger, states, value, reason.strip(), actor)
                amended += len(states)
    return amended


def _amend(ledger: Ledger, states: list[State], code: str, reason: str, actor: User) -> None:
    subsample = ledger.subsample
    score = next(one.score for one in ledger.codes if one.value == code)
    if too_high_for_a_blank(score, ledger.codes) and any(state.source == Source.BLANK for state in states):
        message = _("Nothing was amended: blank responses of %(subsample)s are among these, and cannot earn credit.")
        raise OmethiError(message % {"subsample": subsample})
    records = Amendment.objects.bulk_create(
        Amendment(
            response_id=state.id,
            batch_id=state.batch_id,
            code=code,
            old_code=state.code,
            old_source=state.source,
            replaced={name: getattr(state, name) for name, value in _CLEARED.items() if getattr(state, name) != value},
            reason=reason,
            user=actor,
        )
        for state in states
    )
    firsts = Rating.objects.filter(response__subsample=subsample, response__in_sample=True, first_blind=True)
    blind, groups = set(firsts.values_list("response_id", flat=True)), set()
    for state, record in zip(states, records, strict=True):
        source = Source.BLANK if state.source == Source.BLANK else Source.ADJUDICATION
        after = state._replace(code=code, source=source.value, merged_into="", **_CLEARED)  # type: ignore[arg-type]
        if state.in_sample and not state.imported and state.id not in blind:
            # As a vote, it would stand in for the blind code that this member of the sample never got.
            after = after._replace(excluded=True, still_evidence=True, never_teaches=True)
        if ledger.change(state, after, evidence={"amendment": record.pk}, amending=True).vote != state.vote:
            groups.add(state.match_key)
    for match_key in groups if len(groups) <= _MOST_GROUPS else ():
        decide_group(ledger, match_key)
    if groups:
        request_training(subsample.row)
    made = Amendment.objects.filter(response__subsample=subsample, pk__gte=min(record.pk for record in records))
    code_corrected.send(Amendment, responses=made.values_list("response_id", flat=True), code=code)
    what = f"response #{states[0].id}" if len(states) == 1 else f"{len(states):,} responses"
    log(ledger.assessment, actor, "code.amended", f"Amended {what} of {subsample} to code {code}.")
