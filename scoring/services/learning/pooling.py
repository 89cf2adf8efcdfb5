"""The job that reads the held-out counts of a language's pools, and sets how far each subsample may code.

It loads no model and reads no response, and only a subsample whose limit changes is routed again.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet, Sum

from scoring.cascade.policies.pool import FloorTest, limits, new_limits, promises_to_compare
from scoring.cascade.records import Json, Policy, Progress, Source
from scoring.models import Assessment, Batch, Job, Subsample, Tally
from scoring.services.coding.rescoring import request_routing


class _Member(NamedTuple):
    subsample: int
    version: int
    pinned: bool
    test: FloorTest
    limit: int | None
    responses: int


@dataclass(frozen=True)
class Saving:
    """What one promise would save, by the live versions' held-out samples."""

    floor: float
    effort: float
    automated: int
    subsamples: int


def pool_of(subsample: Subsample) -> QuerySet[Subsample]:
    item = subsample.item
    return Subsample.objects.filter(
        item__assessment=item.assessment_id, item__domain=item.domain, language=subsample.language
    )


def run(job: Job, progress: Progress) -> Json:
    policy = Assessment.objects.get(jobs=job).policy
    subsamples = Subsample.objects.filter(item__assessment=job.assessment_id, language=job.params["language"])
    allowances = {}
    for pool in _pools(subsamples, policy):
        _, _, _, tests, old, responses = zip(*pool, strict=True)
        for at, limit in new_limits(tests, old, responses, policy).items():
            # A rollback holds as far as the promise lets it.
            if not pool[at].pinned or tests[at].is_stricter(limit, old[at]):
                allowances[pool[at].subsample] = {"version": pool[at].version, "limit": limit}
    with transaction.atomic():
        request_routing(subsamples.filter(pk__in=allowances))
        changed = [Subsample(pk=pk, allowance=allowance) for pk, allowance in allowances.items()]
        Subsample.objects.bulk_update(changed, ["allowance"])
    return {}


def savings(assessment: Assessment) -> list[Saving]:
    """Under the floor in force and the usual others. Empty until a subsample has been tested."""
    pools = _pools(Subsample.objects.filter(item__assessment=assessment), assessment.policy)
    members = [member for pool in pools for member in pool]
    sizes = [member.responses for member in members]
    sizes = sizes if any(sizes) else [member.test.held_out.size for member in members]
    if not any(member.test.held_out.size for member in members):
        return []
    found = []
    for policy in promises_to_compare(assessment.policy):
        shares = [share for pool in pools for share in _shares(pool, policy)]
        effort = sum(share * size for share, size in zip(shares, sizes, strict=True)) / sum(sizes)
        found.append(Saving(policy.own_target, effort, sum(share > 0 for share in shares), len(shares)))
    return found


def _shares(pool: list[_Member], policy: Policy) -> list[float]:
    tests = [FloorTest.of(member.test.held_out, policy, first_look=member.test.first_look) for member in pool]
    found = limits(tests, [member.responses for member in pool], policy)
    return [test.held_out.share(test.within(limit)) for test, limit in zip(tests, found, strict=True)]


def _pools(subsamples: QuerySet[Subsample], policy: Policy) -> list[list[_Member]]:
    """Of those that may code, and that were tested under today's settings."""
    arrived = Tally.objects.filter(subsample__in=subsamples, batch__state=Batch.State.OPEN, imported=False)
    responses = dict(arrived.exclude(source=Source.BLANK).values_list("subsample").annotate(Sum("count")))
    saved = (f"live_version__manifest__{name}" for name in ("terms", "floor_test", "limit"))
    rows = subsamples.filter(paused=False, human_only=False, outdated=False).order_by("pk")
    pools: dict[tuple[str, str], list[_Member]] = defaultdict(list)
    for language, domain, pk, version, pinned, terms, test, limit in rows.values_list(
        "language", "item__domain", "pk", "live_version", "pinned_version", *saved
    ):
        if test and terms == policy.terms:
            member = _Member(pk, version, bool(pinned), FloorTest.from_json(test), limit, responses.get(pk, 0))
            pools[language, domain].append(member)
    return list(pools.values())
