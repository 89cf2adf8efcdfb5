"""Deals a rater their next page of like responses, or the run of singles that goes before it."""

import random
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from raters.models import Assignment, Exemplar, Seat
from raters.services.qualification.seeding import course_of
from raters.services.queue import leases, pages
from raters.services.queue.assigning import RaterQueue
from raters.services.queue.candidates import subsamples_of, with_ids
from raters.services.queue.own_work import RECENT_DAYS
from scoring.cascade.grouping.pages import PAGE_SIZE, next_page, similarities
from scoring.cascade.records import Answer
from scoring.models import Member, Response, Subsample
from scoring.services.coding.ledger import Ledger, ledger_for
from scoring.services.grouping.meanings import request_meanings, vectors_from
from scoring.services.jobs.queue import live_queues

WINDOW = 200
"""The waiting responses that a page is chosen from, and the coded ones that guide the choice."""
LONGEST_RUN = 12
"""The blind responses in one run of singles."""
ORDINARY_PER_BLIND, FEWEST_ORDINARY = 0.5, 2
PATIENCE = timedelta(minutes=1)
"""How long a rater waits for sentence vectors, before pages go by wording alone."""
PREPARED_AHEAD = 20
RECENT_PAGES = 10


@dataclass(frozen=True)
class Deal:
    page: list[Assignment] = field(default_factory=list)
    singles: list[Assignment] = field(default_factory=list)
    preparing: bool = False
    """A page follows as soon as a job has read the responses."""


def deal(member: Member, *, coded: int = 0) -> Deal:
    """For a rater who holds no singles. They have just `coded` so many on pages, which earns checks as singles do."""
    seat = Seat.objects.filter(member=member.pk).select_related("subsample__item__assessment").first()
    if seat is None:
        return Deal()
    if held := _held(member):
        return held
    subsample = seat.subsample
    if not pages.offers_pages(member, subsample) or not _may_code(member, subsample):
        return Deal()
    with ledger_for(subsample.pk) as ledger:
        if singles := _lease_singles(ledger, member, coded):
            return Deal(singles=singles)
    while (chosen := _choose(member, subsample)) is not None:
        # Choosing takes too long for the lock, so another rater, or this one's other window, may have been quicker.
        with ledger_for(subsample.pk) as ledger:
            if held := _held(member):
                return held
            free = set(pages.ordinary(member, subsample).filter(pk__in=chosen).values_list("pk", flat=True))
            ids = [pk for pk in chosen if pk in free]
            if ids or not chosen:
                found = with_ids(ids)
                return Deal(page=[leases.lease_response(ledger, member.user, found[pk], page=ids[0]) for pk in ids])
    return Deal(preparing=True)


def recent_pages(member: Member) -> list[list[Assignment]]:
    """The rater's last decisions that they can still correct, newest first. A single is a page of one."""
    coded = Assignment.objects.filter(
        user=member.user,
        state=Assignment.State.CODED,
        coded_at__gt=timezone.now() - timedelta(days=RECENT_DAYS),
        subsample__in=subsamples_of(member),
        rating__withdrawn_at=None,
    ).exclude(kind__in=(Assignment.Kind.PRACTICE, Assignment.Kind.QUALIFYING))
    found: dict[tuple[int | None, int], list[Assignment]] = {}
    for one in coded.select_related("response", "subsample__item").order_by("-coded_at")[: RECENT_PAGES * PAGE_SIZE]:
        found.setdefault((one.page, 0 if one.page else one.pk), []).insert(0, one)
    return list(found.values())[:RECENT_PAGES]


def _held(member: Member) -> Deal | None:
    held = RaterQueue(member).open_leases()
    if page := [one for one in held if one.page]:
        return Deal(page=[one for one in page if one.page == page[0].page])
    return Deal(singles=held) if held else None


def _may_code(member: Member, subsample: Subsample) -> bool:
    mine = subsamples_of(member).filter(pk=subsample.pk, held=False).exists()
    return mine and course_of(member, subsample.item).cleared


def _lease_singles(ledger: Ledger, member: Member, coded: int) -> list[Assignment]:
    """What must be coded blind, shuffled with ordinary responses so that being single gives none of it away."""
    subsample, course = ledger.subsample, course_of(member, ledger.subsample.item)
    ordinary = pages.ordinary(member, subsample)
    blind = list(pages.blind(member, subsample).values_list("pk", flat=True)[:LONGEST_RUN])
    seeded = {one for _response in range(coded + len(blind)) if (one := course.seeded())}
    if not (blind or seeded):
        return []
    # By their draws, since the head of the queue is the hardest, and would stand out.
    wanted = max(round(ORDINARY_PER_BLIND * (len(blind) + len(seeded))), FEWEST_ORDINARY)
    run: list[int | Exemplar] = [*blind, *seeded, *ordinary.order_by("-draw").values_list("pk", flat=True)[:wanted]]
    random.shuffle(run)
    found = with_ids([one for one in run if isinstance(one, int)])
    leased = (
        leases.lease_response(ledger, member.user, found[one])
        if isinstance(one, int)
        else leases.lease_exemplar(member.user, subsample, one, 0)
        for one in run
    )
    return list(filter(None, leased))


def _choose(member: Member, subsample: Subsample) -> list[int] | None:
    """The ids of the next page, or None while their vectors are on the way."""
    columns = ("pk", "text", "context", "meaning__vector")
    waiting = list(pages.ordinary(member, subsample).values_list(*columns)[:WINDOW])
    voters = subsample.responses.voting().annotate(at=Max("ratings__pk")).order_by("-at")
    if any(vector is None for *_rest, vector in waiting):
        job = request_meanings(subsample)
        _prepare_ahead(member)
        if job.active and job.queue in live_queues() and timezone.now() - job.created_at < PATIENCE:
            return None
    else:
        voters = voters.filter(meaning__isnull=False)
    coded = list(voters.values_list(*columns, "vote")[:WINDOW])
    if not waiting:
        return []
    rows = [*((*row, None) for row in waiting), *coded]
    ids, texts, contexts, vectors, codes = zip(*rows, strict=True)
    similar = similarities(list(map(Answer, texts, contexts)), subsample.language, vectors_from(vectors))
    return [ids[at] for at in next_page(similar, codes)]


def _prepare_ahead(member: Member) -> None:
    """So that the rater waits for their first item only."""
    unread = Response.objects.open().filter(wanted__gt=0, meaning=None).values("subsample")
    for subsample in subsamples_of(member).filter(pk__in=unread).exclude(item__by_groups=False)[:PREPARED_AHEAD]:
        if pages.codes_by_groups(member, subsample.item):
            request_meanings(subsample, priority=0)
