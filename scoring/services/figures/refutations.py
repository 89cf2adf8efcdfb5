"""The times that a batch's audit refuted machine codes, which stay on record after Resume."""

from dataclasses import dataclass
from itertools import groupby

from django.db.models import Q

from scoring.models import Assessment, Batch, Refutation


@dataclass(frozen=True)
class FailedAudit:
    first: Refutation
    """One subsample's record. Those of a whole pool differ only in what they returned."""
    returned: int


def refutations_of(scope: Batch | Assessment) -> list[FailedAudit]:
    rows = Refutation.objects.filter(Q(batch=scope) if isinstance(scope, Batch) else Q(batch__assessment=scope))
    rows = rows.select_related("subsample__item").defer("subsample__transformer_part", "subsample__reference_part")
    events = (list(group) for _, group in groupby(rows, lambda row: (row.batch_id, row.created_at)))
    return [FailedAudit(event[0], sum(row.returned or 0 for row in event)) for event in events]
