"""Disagreements and flags, and a lead's ruling on any one response."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from raters.models import Flag
from raters.services.qualification.exemplars import follow_ruling
from raters.services.review.flags import close_flag, open_flags
from raters.services.review.replies import write_reply
from raters.services.selection import Selection
from scoring.errors import OmethiError
from scoring.models import Audit, Batch, Decision, Response, User
from scoring.services.activity import log
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.ratings import adjudicate, send_back


def disagreements(selection: Selection) -> QuerySet[Response]:
    return selection.responses().filter(batch__state=Batch.State.OPEN, disputed=True).order_by("subsample_id", "pk")


def differences(selection: Selection) -> QuerySet[Response]:
    """Where an audit's rater and the machine differ. Either may have slipped, and the rater's code is delivered."""
    audits = Audit.objects.filter(batch__state=Batch.State.OPEN, **selection.lookups())
    return Response.objects.filter(audit__in=audits).differing().order_by("subsample_id", "pk")


def flagged(selection: Selection) -> QuerySet[Response]:
    """By the subsample whose guide the rater had: an anchor for all languages comes from another."""
    flags = open_flags(selection.assessment).filter(assignment__subsample__in=selection.subsamples().values("pk"))
    return Response.objects.filter(pk__in=flags.values("assignment__response")).order_by("subsample_id", "pk")


def flags_on(response: Response) -> QuerySet[Flag]:
    flags = open_flags(response.batch.assessment).filter(assignment__response=response)
    return flags.select_related("assignment__user")


def last_decision(response: Response) -> int:
    """A page hands this back with its ruling, so that no lead overrules a change that they have not seen."""
    return Decision.objects.filter(response=response).values_list("pk", flat=True).last() or 0


@contextmanager
def unchanged(response: Response, seen: int) -> Iterator[None]:
    """Lock the response and read it again, provided that its last decision is still the one that the lead saw."""
    with ledger_for(response.subsample_id):
        response.refresh_from_db()
        if last_decision(response) != seen:
            raise OmethiError(_("This response changed while you were reading it. Look at it again before you decide."))
        yield


def rule(response: Response, *, code: str, seen: int, actor: User, reply: str = "") -> None:
    """Give the code that outranks all others. It answers the response's flags too."""
    with unchanged(response, seen):
        if reply or code != response.code:
            write_reply(response, reply, with_ruling=True)
        ruling = adjudicate(response.pk, user=actor, code=code)
        follow_ruling([response.pk], ruling.code)
        _revise_readings(response, ruling.code, actor)
        _close_flags(response, actor)


def return_to_raters(response: Response, *, seen: int, actor: User, reply: str = "") -> None:
    """Withdraw every code of the response, so that raters code it afresh."""
    with unchanged(response, seen):
        if response.batch.state != Batch.State.OPEN:
            raise OmethiError(_("This response's batch is closed, so its code can no longer change."))
        write_reply(response, reply, with_ruling=False)
        _revise_readings(response, "", actor)
        if not send_back(Response.objects.filter(pk=response.pk), actor=actor):
            raise OmethiError(_("This response has no code to withdraw. It is already waiting for a rater."))
        _close_flags(response, actor)


def dismiss_flags(response: Response, *, actor: User, reply: str = "") -> None:
    """Close its flags and leave its codes. If it still needs a rater, it goes back into the queue."""
    with ledger_for(response.subsample_id) as ledger:
        if reply:
            write_reply(response, reply, with_ruling=False)
        if _close_flags(response, actor):
            summary = f"Closed the flags on response #{response.pk} of {ledger.subsample}."
            log(ledger.assessment, actor, "flag.closed", summary)


def _revise_readings(response: Response, code: str, lead: User) -> None:
    """A lead who changes their mind also changes what they found of the raters' codes that still stand."""
    stands = response.ratings.filter(user=OuterRef("rater"), code=OuterRef("code"), withdrawn_at=None)
    response.spot_checks.filter(Exists(stands), lead=lead).exclude(lead_code="").update(lead_code=code)


def _close_flags(response: Response, actor: User) -> int:
    flags = list(Flag.objects.filter(assignment__response=response, resolved_at=None))
    for flag in flags:
        close_flag(flag, actor=actor)
    return len(flags)
