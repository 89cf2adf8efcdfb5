"""What follows when a batch's audit refutes machine codes: they go back to people, and history is no evidence."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from scoring.cascade.routing.verdicts import AuditSample
from scoring.models import Batch, Refutation, Response, Subsample
from scoring.services.activity import log
from scoring.services.coding.audits import open_machine_codes, start_afresh, take_back_machine_codes
from scoring.services.coding.ledger import Ledger, ledger_for, lock_subsamples
from scoring.services.coding.rescoring import train_anew
from scoring.services.turns import in_turns
from scoring.services.verdicts.pools import Pool


def refute(batch: Batch, pool: Pool, sample: AuditSample, subsample_id: int | None = None) -> bool:
    """Pause one subsample or, without one, the whole pool. Returns False if the batch or its settings have changed."""
    assessment = batch.assessment
    whole = Subsample.objects.filter(item__assessment=assessment, language=pool.language, item__domain=pool.domain)
    automated = [subsample_id] if subsample_id else [stratum.subsample for stratum in pool.strata]
    to_floor = subsample_id and assessment.policy.shares_evidence
    name, share = ("floor", assessment.policy.own_target) if to_floor else ("target", assessment.target)
    with transaction.atomic():
        # The pool's other subsamples have the same history behind them, and must not be automated on it later.
        affected = lock_subsamples(whole.filter(pk=subsample_id) if subsample_id else whole)
        now = Batch.objects.select_related("assessment").filter(pk=batch.pk, state=Batch.State.OPEN).first()
        if now is None or now.assessment.policy != assessment.policy or not affected:
            return False
        Subsample.objects.filter(pk__in=automated).update(paused=True)
        Subsample.objects.filter(pk__in=affected).update(outdated=True)
        found: dict[str, object] = {"audits": sample.coded, "agreed": sample.agreed, "target": share}
        found |= {"whole_pool": subsample_id is None, "created_at": timezone.now()}
        Refutation.objects.bulk_create(Refutation(batch=batch, subsample_id=pk, **found) for pk in affected)
        what = whole.get(pk=subsample_id) if subsample_id else f"the pool {pool.language} {pool.domain}".strip()
        summary = (
            f"Paused {what}: in batch “{batch.name}” raters agreed with {sample.agreed} of {sample.coded} audited "
            f"codes, which refutes the {name} of {100 * share:g}%. Its machine codes go back to people."
        )
        log(assessment, None, "subsample.paused", summary)
    carry_out(batch.refutations.all())
    return True


def carry_out(refutations: QuerySet[Refutation]) -> None:
    """In short transactions, during which the subsample stays outdated. What a crash left is finished later."""
    for refutation in refutations.filter(carried_out=False):
        pending = Refutation.objects.filter(pk=refutation.pk, carried_out=False)
        for turn in in_turns(_affected(refutation)):
            with ledger_for(refutation.subsample_id) as ledger:
                if not pending.exists():
                    break
                for ids in turn:
                    _take_back(ledger, refutation, ids)
        with ledger_for(refutation.subsample_id) as ledger:
            if pending.update(carried_out=True):
                _take_back(ledger, refutation, _affected(refutation))  # What a routing has placed meanwhile.
                start_afresh(ledger)
                _end_evidence(ledger, refutation.batch_id)


def _affected(refutation: Refutation) -> list[int]:
    older = Q(imported=True) | Q(batch__lt=refutation.batch_id)
    sampled = Response.objects.visible().filter(older, subsample=refutation.subsample_id, in_sample=True)
    return sorted({*open_machine_codes(refutation.subsample_id), *sampled.values_list("pk", flat=True)})


def _take_back(ledger: Ledger, refutation: Refutation, ids: Sequence[int]) -> None:
    """Older codes go on training, but leave the sample."""
    returned = take_back_machine_codes(ledger, ids)
    Refutation.objects.filter(pk=refutation.pk).update(returned=Coalesce("returned", 0) + returned)
    for state in ledger.states_of(ids):
        if state.imported or state.batch_id < refutation.batch_id:
            ledger.change(state, state._replace(in_sample=False))
    ledger.flush()


def _end_evidence(ledger: Ledger, batch_id: int) -> None:
    """Only this batch's own sample, or a later one's, can bring automation back."""
    this = ledger.subsample.row
    first = max(batch_id, ledger.subsample.first_sampled_batch)
    this.update(first_sampled_batch=first, calibrated_on=None, outdated=True, forgettings=F("forgettings") + 1)
    ledger.subsample.versions.update(pruned=True)
    train_anew(this)
