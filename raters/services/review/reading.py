"""Reading behind a rater: a lead goes through a random sample of their codes."""

from django.db.models import BigIntegerField, Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from raters.models import SpotCheck
from raters.services.review.rulings import return_to_raters, rule, unchanged
from raters.services.selection import Selection
from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.measures import Estimate, proportion
from scoring.models import Batch, Rating, User
from scoring.services.coding.current_code import current_code

# Knuth's multiplicative hash. The order is the same on every visit, and unrelated to the samples made from `draw`.
SHUFFLED = Cast("pk", BigIntegerField()) * 2654435761 % 2**32
_READ = Exists(SpotCheck.objects.filter(response=OuterRef("response"), rater=OuterRef("user"), code=OuterRef("code")))


def unread(selection: Selection, rater: User) -> QuerySet[Rating]:
    """Their codes in open batches, in random order. One that is disputed or settled has a lead's eyes anyway.

    One that waits for its second rater comes afterwards: a ruling would take it out of the reliability sample.
    """
    ratings = selection.live_ratings().filter(user=rater, response__batch__state=Batch.State.OPEN)
    waiting = ratings.filter(~_READ, response__reason="").exclude(response__source=Source.ADJUDICATION)
    return waiting.order_by(SHUFFLED.asc())


def read_behind(rating: Rating, *, code: str | None, seen: int, actor: User, reply: str = "") -> SpotCheck:
    """Confirm a rating by giving its code, overrule it by giving another, or send its response back with None."""
    response = rating.response
    with unchanged(response, seen):
        rating.refresh_from_db()
        if rating.withdrawn_at:
            raise OmethiError(_("This code has been withdrawn or corrected in the meantime."))
        if rating.user_id == actor.pk:
            raise OmethiError(_("You cannot read behind yourself. Ask another lead."))
        code = code and current_code(response.subsample.item, code)
        if code is None:
            return_to_raters(response, seen=seen, actor=actor, reply=reply)
        elif not code == rating.code == response.code:
            rule(response, code=code, seen=seen, actor=actor, reply=reply)
        verdict = {"lead": actor, "lead_code": code or ""}
        return SpotCheck.objects.update_or_create(
            response=response, rater_id=rating.user_id, code=rating.code, defaults=verdict
        )[0]


def codes_read(selection: Selection) -> dict[int, int]:
    """For each rater, how many of their codes that stand have been read."""
    return dict(selection.live_ratings().filter(_READ).values_list("user_id").annotate(Count("pk")))


def reading_results(selection: Selection) -> dict[int, Estimate]:
    """For each rater, the share of the codes read that the lead confirmed."""
    checks = SpotCheck.objects.filter(
        rater__isnull=False, **selection.lookups("response__"), **selection.period("created_at")
    )
    rows = checks.values_list("rater_id").annotate(
        confirmed=Count("pk", filter=Q(code=F("lead_code"))), total=Count("pk")
    )
    return {rater: proportion(confirmed, total) for rater, confirmed, total in rows}
