"""Takes away a batch that nobody has worked on, or that never finished loading."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import COMPONENTS, UNROUTED_RANK, Answer, Reason
from scoring.errors import OmethiError
from scoring.models import Assessment, Audit, Batch, Item, Job, Member, Rating, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.items import revise_guides
from scoring.services.coding.ledger import ledger_for, lock_subsamples
from scoring.services.coding.rescoring import forget_learning, request_pooling, request_routing
from scoring.services.imports.repeats.copies import promote_copies
from scoring.services.jobs.queue import enqueue
from scoring.services.learning.cascades import resources
from scoring.services.signals import removing_batch
from scoring.services.turns import let_others_write

_CHUNK = 900


def removal_obstacle(batch: Batch) -> str | None:
    if batch.state != Batch.State.OPEN:
        return "it is closed"
    if Rating.objects.filter(response__batch=batch, user__isnull=False).exists():
        return "raters have coded some of its responses"
    if batch.responses.filter(flagged=True).exists():
        return "a rater has flagged one of its responses"
    if batch.responses.filter(leased_until__gt=timezone.now()).exists():
        return "a rater is looking at one of its responses"
    return next((reason for _receiver, reason in removing_batch.send(Batch, batch=batch) if reason), None)


def remove_batch(batch: Batch, *, actor: User | None) -> Job:
    """Hides the batch at once. The job that is returned deletes its rows."""
    with transaction.atomic():
        lock_subsamples(Subsample.objects.filter(item__subsamples__tallies__batch=batch))
        batch.refresh_from_db()
        if obstacle := removal_obstacle(batch):
            raise OmethiError(
                _("Batch %(batch)s cannot be removed: %(obstacle)s.") % {"batch": batch.name, "obstacle": obstacle}
            )
        size = sum(batch.tallies.values_list("count", flat=True))
        taught = list(batch.tallies.filter(imported=True).values_list("subsample_id", flat=True))
        subsamples = sorted(set(batch.tallies.values_list("subsample_id", flat=True)))
        batch.state, batch.mapping = Batch.State.LOADING, batch.mapping | {"removed": True}
        batch.save(update_fields=["state", "mapping"])
        batch.tallies.all().delete()
        promote_copies(batch, subsamples)
        for item in Item.objects.filter(subsamples__in=subsamples).distinct():
            _drop_unused_codes(item)
        forget_learning(Subsample.objects.filter(pk__in=taught))
        # Other open batches may have left their calibration sample and their last audits to this one's responses.
        waiting = {"tallies__batch__state": Batch.State.OPEN, "tallies__imported": False}
        request_routing(Subsample.objects.filter(pk__in=subsamples, **waiting))
        if batch.assessment.policy.shares_evidence:  # The subsamples now weigh otherwise in their pools.
            for subsample in Subsample.objects.filter(pk__in=subsamples).select_related("item__assessment"):
                request_pooling(subsample)
        log(batch.assessment, actor, "batch.removed", f"Removed batch {batch.name}, with {size:,} responses.")
        return enqueue(
            Job.Kind.IMPORT,
            assessment=batch.assessment,
            title=f"Remove {batch.name}",
            target=batch.assessment.key,
            params={"removed": batch.pk},
            actor=actor,
        )


def _drop_unused_codes(item: Item) -> None:
    """Those that only responses brought, and that nobody has given to a remaining one or written about."""
    responses = Response.objects.visible().filter(subsample__item=item)
    provisional = Q(source__in=COMPONENTS, carried=False, batch__state=Batch.State.OPEN)
    for code in item.codes.filter(from_responses=True, description="", example="", retired=False):
        holders = responses.filter(code=code.value)
        uses = (
            holders.exclude(provisional),
            Rating.objects.filter(response__in=responses, code=code.value),
            Audit.objects.filter(response__in=responses, code=code.value),
            responses.filter(amendments__old_code=code.value),
            item.codes.filter(merged_into=code.value),
            item.exemplars.filter(code=code.value),
        )
        if (code.label and not code.missing) or any(use.exists() for use in uses):
            continue
        for subsample_id in sorted(set(holders.values_list("subsample_id", flat=True))):
            with ledger_for(subsample_id) as ledger:
                for state in ledger.states(holders):
                    waiting = state._replace(code="", source="", confidence=None, version_id=None, wanted=1)
                    ledger.change(state, waiting._replace(reason=Reason.UNTRAINED, rank=UNROUTED_RANK + state.draw))
        code.delete()
        revise_guides(item.subsamples.all())


def purge_hidden_batches(assessment: Assessment) -> None:
    """Deletes removed and half-loaded batches. Only the assessment's one running import may call it."""
    for batch in assessment.batches.filter(state=Batch.State.LOADING):
        purge(batch)


def purge(batch: Batch) -> None:
    """Deletes a batch that no reader sees, in short transactions."""
    hidden = Response.objects.filter(batch=batch.pk, batch__state=Batch.State.LOADING)
    while ids := list(hidden.values_list("id", flat=True)[:_CHUNK]):
        chunk = Response.objects.filter(pk__in=ids)
        if batch.mapping.get("removed"):  # No erasure could find their vectors once the texts are gone.
            resources().forget(Answer(*row) for row in chunk.values_list("text", "context"))
        chunk.only("id").delete()
        let_others_write()
    with transaction.atomic():
        if Batch.objects.filter(pk=batch.pk, state=Batch.State.LOADING).delete()[0]:
            _drop_what_it_created(batch)


def _drop_what_it_created(batch: Batch) -> None:
    created = batch.mapping.get("created", {})
    subsamples = Subsample.objects.filter(pk__in=created.get("subsamples", ()))
    items = batch.assessment.items.filter(pk__in=created.get("items", ()))
    if batch.mapping.get("removed"):  # what an items file or a coordinator wrote outlives the responses
        subsamples = subsamples.filter(stem="", guide="", references=[], code_wording={}, human_only=False)
        items = items.filter(codes_declared=False, guide="", domain="", references=[], stimulus=None)
        # A member who lost their only item would code every item.
        items = items.exclude(Exists(Member.objects.filter(items=OuterRef("pk"))))
    subsamples.exclude(Exists(Response.objects.filter(subsample=OuterRef("pk")))).delete()
    items.filter(subsamples=None).delete()
