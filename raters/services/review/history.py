"""Human codes that look wrong: FLM groups whose codes differ, and codes that a classifier confidently disputes."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, QuerySet
from django.utils.translation import gettext as _

from raters.models import SpotCheck
from raters.services.qualification.exemplars import follow_ruling
from raters.services.review.replies import drop_words_of_rulings
from raters.services.review.rulings import rule, unchanged
from raters.services.selection import Selection
from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.models import Batch, Response, User
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.coding.current_code import current_code
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.ratings import adjudicate

MOST_AT_ONCE = 200
"""Corrections hold the subsample's lock, for which raters wait."""


@dataclass(frozen=True)
class Doubt:
    response_id: int
    machine_code: str
    confidence: float


@dataclass(frozen=True)
class SameText:
    """The members of a group that have the same text and the same code, named by the first of them."""

    first: int
    text: str
    code: str
    count: int


@dataclass(frozen=True)
class Correction:
    corrected: int
    excluded: int
    """Codes of closed batches cannot change, so they stop teaching instead."""


def mixed_groups(selection: Selection) -> QuerySet[Response, Any]:
    """Each has `first`, the id of a member. The largest come first, since they hold up the most matching."""
    members = _unexamined(selection.responses()).exclude(match_key="").values("subsample_id", "match_key")
    groups = members.annotate(size=Count("pk"), codes=Count("vote", distinct=True), first=Min("pk"))
    return groups.filter(codes__gt=1).order_by("-size", "first")


def wordings(member: Response) -> list[SameText]:
    rows = _group_of(member).values_list("text", "vote").annotate(first=Min("pk"), size=Count("pk"))
    return [SameText(first, text, code, size) for text, code, first, size in rows.order_by("-size", "first")]


def correct_group(member: Response, *, firsts: Collection[int], code: str, actor: User) -> Correction:
    """Give the code to the chosen wordings of a response's group."""
    with ledger_for(member.subsample_id):
        code = current_code(member.subsample.item, code)
        chosen = {(wording.text, wording.code) for wording in wordings(member) if wording.first in firsts}
        rows = _group_of(member).exclude(vote=code).values_list("pk", "text", "vote", "batch__state")
        by_state = defaultdict(list)
        for pk, text, old, state in rows:
            if (text, old) in chosen:
                by_state[state].append(pk)
        if not by_state:
            raise OmethiError(_("Nothing changed: tick at least one row that has another code than this."))
        corrected, closed = by_state[Batch.State.OPEN][:MOST_AT_ONCE], by_state[Batch.State.CLOSED]
        drop_words_of_rulings(corrected)
        for pk in corrected:
            adjudicate(pk, user=actor, code=code)
        follow_ruling(corrected + closed, code)
        return Correction(len(corrected), _exclude(closed, actor))


def keep_group(member: Response, *, actor: User) -> None:
    """Let the group's codes differ. It comes back only if another odd code joins it."""
    with ledger_for(member.subsample_id):
        group = _group_of(member)
        usual = group.values_list("vote").annotate(size=Count("pk")).order_by("-size", "vote").first()
        odd = _unexamined(group).exclude(vote=usual[0] if usual else "").values_list("pk", "code")
        SpotCheck.objects.bulk_create(
            SpotCheck(response_id=pk, lead=actor, code=code, lead_code=code) for pk, code in odd
        )


def doubts(selection: Selection) -> list[Doubt]:
    """From the live versions' evidence, most confident first, less what has been corrected or kept since."""
    suspects = {
        suspect["example_id"]: Doubt(suspect["example_id"], suspect["code"], suspect["confidence"])
        for listed in selection.subsamples().values_list("live_version__evidence__suspects", flat=True)
        for suspect in listed or ()
        if suspect["example_id"]
    }
    unexamined = _unexamined(Response.objects.only("code")).exclude(source=Source.ADJUDICATION).in_bulk(suspects)
    found = (suspects[pk] for pk, response in unexamined.items() if response.vote != suspects[pk].machine_code)
    return sorted(found, key=lambda doubt: (-doubt.confidence, doubt.response_id))


def resolve_doubt(response: Response, *, code: str, seen: int, actor: User) -> Correction:
    """Keep the response's code by giving it again, or correct it by giving another."""
    with unchanged(response, seen):
        code = current_code(response.subsample.item, code)
        if response.code and code == current_code(response.subsample.item, response.code):
            SpotCheck.objects.get_or_create(
                response=response, rater=None, code=response.code, defaults={"lead": actor, "lead_code": response.code}
            )
            return Correction(0, 0)
        if response.batch.state == Batch.State.CLOSED:
            follow_ruling([response.pk], code)
            return Correction(0, _exclude([response.pk], actor))
        rule(response, code=code, seen=seen, actor=actor)
        return Correction(1, 0)


def _unexamined(responses: Any) -> QuerySet[Any]:
    kept = SpotCheck.objects.filter(response=OuterRef("pk"), rater=None, lead_code=OuterRef("code"))
    return _settled(responses).filter(~Exists(kept))


def _settled(responses: Any) -> QuerySet[Any]:
    """Correcting a code before its second rater has come would take it out of the reliability sample."""
    return responses.voting().filter(reason="")


def _group_of(member: Response) -> QuerySet[Any]:
    group = _settled(Response.objects).filter(subsample_id=member.subsample_id, match_key=member.match_key)
    return group.exclude(match_key="")


def _exclude(ids: list[int], actor: User) -> int:
    summary = "A lead found codes of a closed batch wrong, so they no longer teach."
    return exclude_history(Response.objects.filter(pk__in=ids), actor=actor, summary=summary, picked=True) if ids else 0
