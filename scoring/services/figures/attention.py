"""What in an assessment waits for a coordinator or a lead."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from scoring.cascade.records import COMPONENTS
from scoring.models import Assessment, Audit, Batch, Code, Item, Job, Response, Subsample, Tally
from scoring.services.accounts.staffing import raters_needed, raters_of
from scoring.services.coding.tallies import Counts, counts_by
from scoring.services.jobs.queue import unresolved


@dataclass(frozen=True)
class Notice:
    """Its kinds are those that `notices` lists."""

    kind: str
    count: int
    subsamples: Sequence[Subsample] = ()

    @property
    def languages(self) -> list[str]:
        return sorted({subsample.language for subsample in self.subsamples})

    @property
    def item_count(self) -> int:
        return len({subsample.item_id for subsample in self.subsamples})


def subsamples_of(assessment: Assessment) -> list[Subsample]:
    """Without their texts and models, so that thousands load quickly."""
    switches = ("paused", "human_only", "held", "priority", "deadline", "live_version", "pinned_version", "outdated")
    rows = Subsample.objects.filter(item__assessment=assessment).select_related("item")
    return list(rows.only("language", "item__key", "item__domain", *switches).order_by("item__key", "language"))


def notices(
    assessment: Assessment,
    subsamples: Sequence[Subsample],
    counts: dict[int, Counts],
    late: Sequence[Subsample],
    shifted: Sequence[Subsample],
) -> list[Notice]:
    """Most urgent first."""
    waiting = _waiting(subsamples, counts)
    failed = unresolved(Job.State.FAILED).filter(assessment=assessment).exclude(kind=Job.Kind.TRY_TEXT)
    # A failed file is soon old news, but a subsample stays untrained until its job succeeds.
    lasting = Q(kind=Job.Kind.SCORE) | Q(finished_at__gt=timezone.now() - timedelta(days=1))
    unclosed = Response.objects.open().filter(subsample__item__assessment=assessment)
    differed = Audit.objects.filter(batch__assessment=assessment, batch__state=Batch.State.OPEN)
    found = [
        _about("paused", [one for one in subsamples if one.paused]),
        _about("outdated", _outdated(assessment, subsamples, counts)),
        Notice("failed", failed.filter(lasting).count()),
        Notice("codeless", codeless_items(assessment).count()),
        *_gaps(assessment, waiting),
        _about("late", late),
        _about("shifted", shifted),
        Notice("disputed", unclosed.filter(disputed=True).count()),
        Notice("flagged", unclosed.filter(flagged=True).count()),
        Notice("differing", Response.objects.open().filter(audit__in=differed).differing().count()),
        _about("held", [one for one in waiting if one.held]),
        _about("pinned", [one for one in subsamples if one.pinned_version_id]),
    ]
    return [notice for notice in found if notice.count]


def codeless_items(assessment: Assessment) -> QuerySet[Item]:
    """Those that have no code with a score, so that nobody can code them."""
    return assessment.items.filter(~Exists(Code.objects.filter(item=OuterRef("pk"), score__isnull=False)))


def staffing_gaps(assessment: Assessment) -> list[Notice]:
    waiting = _waiting(subsamples_of(assessment), counts_by(assessment, "subsample_id"))
    return [notice for notice in _gaps(assessment, waiting) if notice.count]


def _outdated(assessment: Assessment, subsamples: Sequence[Subsample], counts: dict[int, Counts]) -> list[Subsample]:
    """Those whose open machine codes follow earlier settings or evidence."""
    if not (outdated := [one for one in subsamples if one.outdated and one.pk in counts and counts[one.pk].machine]):
        return []
    coded = Tally.objects.filter(batch__assessment=assessment, batch__state=Batch.State.OPEN, source__in=COMPONENTS)
    with_open_codes = set(coded.filter(count__gt=0).values_list("subsample", flat=True))
    return [one for one in outdated if one.pk in with_open_codes]


def _waiting(subsamples: Sequence[Subsample], counts: dict[int, Counts]) -> list[Subsample]:
    return [one for one in subsamples if one.pk in counts and counts[one.pk].backlog]


def _gaps(assessment: Assessment, waiting: Sequence[Subsample]) -> list[Notice]:
    raters, needed = raters_of(assessment, waiting), raters_needed(assessment)
    return [
        _about("unstaffed", [one for one in waiting if not raters[one.pk]]),
        _about("understaffed", [one for one in waiting if 0 < raters[one.pk] < needed]),
    ]


def _about(kind: str, subsamples: Sequence[Subsample]) -> Notice:
    return Notice(kind, len(subsamples), subsamples)
