"""The times that a batch's audit refuted machine codes, which stay on record after Resume."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from django.db.models import QuerySet

from scoring.models import Assessment, Batch, Refutation


@dataclass(frozen=True)
class FailedAudit:
    first: Refutation
    """One subsample's record. Those of a whole pool differ only in what they returned."""
    returned: int


def refutations_of(batch: Batch) -> list[FailedAudit]:
    return _events(batch.refutations.all())


def refutations_by_batch(assessment: Assessment) -> dict[int, list[FailedAudit]]:
    found = defaultdict(list)
    for failed in _events(Refutation.objects.filter(batch__assessment=assessment)):
        found[failed.first.batch_id].append(failed)
    return found


def _events(refutations: QuerySet[Refutation]) -> list[FailedAudit]:
    rows = refutations.select_related("subsample__item").defer(
        "subsample__transformer_part", "subsample__reference_part"
    )
    events = (list(group) for _, group in groupby(rows, lambda row: (row.batch_id, row.created_at)))
    return [FailedAudit(event[0], sum(row.returned or 0 for row in event)) for event in events]
