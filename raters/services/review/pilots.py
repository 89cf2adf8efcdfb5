"""A pilot round: every rater codes the same few responses first, and a lead settles them from a table of the codes."""

import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Exemplar, Seat
from raters.services.qualification.seeding import PILOT_OVER
from raters.services.review.rulings import last_decision, rule
from scoring.cascade.records import HUMAN_SOURCES, Reason
from scoring.errors import OmethiError
from scoring.models import Batch, Member, Response, Role, Subsample, User
from scoring.services.accounts.access import coded_by
from scoring.services.activity import log
from scoring.services.coding.ledger import ledger_for

LARGEST_ROUND = 200
PILOT = Exemplar.Use.PILOT


@dataclass(frozen=True)
class Row:
    response: Response
    answers: list[Assignment | None]
    """One for each rater of the table."""

    @property
    def settled(self) -> str:
        """Never a machine's code, which would sway the discussion."""
        return self.response.code if self.response.source in HUMAN_SOURCES else ""

    @property
    def closed(self) -> bool:
        return self.response.batch.state != Batch.State.OPEN

    @property
    def codes(self) -> list[str]:
        return [answer.code for answer in self.answers if answer and answer.code]

    @property
    def split(self) -> bool:
        return len(set(self.codes)) > 1

    @property
    def flagged(self) -> bool:
        return any(hasattr(answer, "flag") for answer in self.answers)

    @property
    def agreed(self) -> str:
        """The code that every rater gave, if they all have."""
        return self.codes[0] if self.codes and len(self.codes) == len(self.answers) and not self.split else ""


@dataclass(frozen=True)
class RoundTable:
    raters: list[tuple[User, int]]
    """Each with the number of responses that they have coded."""
    rows: list[Row]


def waiting_pilots() -> QuerySet[Exemplar]:
    return Exemplar.objects.filter(use=PILOT, retired=False).exclude(PILOT_OVER)


def last_round(subsample: Subsample) -> int:
    pilots = Exemplar.objects.filter(response__subsample=subsample)
    return pilots.aggregate(last=Max("pilot_round"))["last"] or 0


def start_round(subsample: Subsample, *, size: int, actor: User) -> int:
    """Draw the responses, and move everybody who codes the subsample to it. Returns the round's number."""
    with ledger_for(subsample.pk) as ledger:
        if not any(not code.retired for code in ledger.codes):
            raise OmethiError(_("This item has no codes yet. A coordinator adds them on the item’s page."))
        if waiting_pilots().filter(response__subsample=subsample).exists():
            raise OmethiError(_("A round is under way. Settle it or end it before you start another."))
        number = last_round(subsample) + 1
        own = {"item": subsample.item, "use": PILOT, "pilot_round": number, "created_by": actor}
        Exemplar.objects.bulk_create(Exemplar(response_id=pk, **own) for pk in _draw(subsample, size))
        for member in _coders(subsample):
            Seat.objects.update_or_create(member=member, defaults={"subsample": subsample, "seen_at": timezone.now()})
        log(ledger.assessment, actor, "pilot.started", f"Started pilot round {number} of {subsample}, of {size}.")
        return number


def table_of(subsample: Subsample, number: int) -> RoundTable:
    """Every rater has a column. A lead or a coordinator has one once they have answered."""
    responses = Response.objects.filter(subsample=subsample, exemplar__pilot_round=number)
    answered = Assignment.objects.filter(response__in=responses, kind=PILOT).filter(~Q(code="") | Q(flag__isnull=False))
    answers: dict[User, dict[int, Assignment]] = defaultdict(dict)
    for answer in answered.select_related("user", "flag"):
        answers[answer.user][answer.response_id] = answer
    expected = {member.user for member in _coders(subsample) if member.role == Role.RATER}
    users = sorted(expected | set(answers), key=lambda user: user.username.casefold())
    return RoundTable(
        raters=[(user, sum(bool(answer.code) for answer in answers[user].values())) for user in users],
        rows=[
            Row(response, [answers[user].get(response.pk) for user in users])
            for response in responses.select_related("batch").order_by("exemplar")
        ],
    )


def answers_to(response: Response) -> QuerySet[Assignment]:
    answers = response.assignments.filter(kind=PILOT).exclude(code="")
    return answers.select_related("user").order_by("user__username")


def settle(subsample: Subsample, number: int, choices: Mapping[int, tuple[str, str]], *, actor: User) -> int:
    """Rule on responses, all or none. Each id has the settled code that the lead saw, and the one they chose."""
    with ledger_for(subsample.pk):
        rows = [
            (row, *choices[row.response.pk]) for row in table_of(subsample, number).rows if row.response.pk in choices
        ]
        changes = [(row, seen, code) for row, seen, code in rows if code not in ("", seen, row.settled)]
        if any(row.settled != seen for row, seen, _code in changes):
            raise OmethiError(_("Somebody has settled some of these meanwhile. Look at the table again, then settle."))
        for row, _seen, code in changes:
            rule(row.response, code=code, seen=last_decision(row.response), actor=actor)
        return len(changes)


def end_round(subsample: Subsample, *, actor: User) -> int:
    """Return the unsettled responses to the queue. The table stays."""
    with ledger_for(subsample.pk) as ledger:
        if count := waiting_pilots().filter(response__subsample=subsample).update(retired=True):
            log(ledger.assessment, actor, "pilot.ended", f"Ended the pilot round of {subsample}, {count} unsettled.")
        return count


def _coders(subsample: Subsample) -> list[Member]:
    members = subsample.item.assessment.members.filter(user__is_active=True).select_related("user")
    return [member for member in members if coded_by(member, [subsample])]


def _draw(subsample: Subsample, size: int) -> list[int]:
    """At random, with no two alike while there are others. A code agreed in a meeting would flatter a blind sample,
    so audits and second codings are left out, and the calibration sample comes last."""
    free = Response.objects.free(timezone.now()).filter(subsample=subsample, exemplar=None)
    found = list(free.filter(codings=0, raters_needed=1, audited=False).values_list("pk", "match_key", "reason"))
    if len(found) < size:
        message = _("%(subsample)s has %(found)d waiting responses to draw from, and you asked for %(size)d.")
        raise OmethiError(message % {"subsample": subsample, "found": len(found), "size": size})
    random.shuffle(found)
    found.sort(key=lambda row: row[2] == Reason.CALIBRATION)
    first = {key or pk: pk for pk, key, _reason in reversed(found)}
    found.sort(key=lambda row: first[row[1] or row[0]] != row[0])
    return [pk for pk, _key, _reason in found[:size]]
