"""The switches that coordinators and leads have on a subsample."""

from django.db import transaction
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Assessment, CascadeVersion, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.audits import open_machine_codes, start_afresh, take_back_machine_codes
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import request_routing, train_anew
from scoring.services.turns import in_turns
from scoring.services.verdicts.refuting import carry_out


@transaction.atomic
def retrain(subsample: Subsample, *, actor: User | None) -> None:
    train_anew(subsample.row)
    log(subsample.item.assessment, actor, "subsample.retrained", f"Asked for {subsample} to be trained again.")


def roll_back(version: CascadeVersion, *, actor: User | None) -> None:
    """Put an earlier version live, and keep it so until somebody asks for training."""
    with ledger_for(version.subsample_id) as ledger:
        version.refresh_from_db()
        named = {"number": version.number}
        if version.pruned:
            raise OmethiError(_("The models of version %(number)d are no longer kept. Choose a later version.") % named)
        if version.manifest["policy"] != ledger.assessment.policy_name:
            raise OmethiError(_("Version %(number)d follows another policy than the assessment now does.") % named)
        if _promised_less(version, ledger.assessment):
            raise OmethiError(_("Version %(number)d promised less than the assessment's settings now ask for.") % named)
        ledger.subsample.row.update(pinned_version=version)
        request_routing(ledger.subsample.row)
        summary = f"Rolled {ledger.subsample} back to version {version.number}."
        log(ledger.assessment, actor, "subsample.rolled_back", summary)


def _promised_less(version: CascadeVersion, assessment: Assessment) -> bool:
    """Under `paper` nothing is promised, and a version that codes nothing breaks no promise."""
    if assessment.policy_name != Assessment.PolicyName.ASSURED or not version.evidence["automated"]:
        return False
    return assessment.policy.asks_more_than(version.manifest["terms"])


def resume(subsample: Subsample, *, actor: User | None) -> None:
    """Lift a pause. The refuted history stays no evidence, so the machine codes again only on a sample of the batch."""
    carry_out(subsample.refutations.all())
    with ledger_for(subsample.pk) as ledger:
        if subsample.row.filter(paused=True).update(paused=False, outdated=True):
            train_anew(subsample.row)
            log(ledger.assessment, actor, "subsample.resumed", f"Lifted the pause on {subsample}.")


def set_human_only(subsample: Subsample, on: bool, *, actor: User | None) -> None:
    with ledger_for(subsample.pk) as ledger:
        if subsample.row.exclude(human_only=on).update(human_only=on):
            if on:
                start_afresh(ledger)
            request_routing(subsample.row)
            summary = f"Made {subsample} human-only." if on else f"Let the cascade code {subsample} again."
            log(ledger.assessment, actor, "subsample.human_only", summary)
    # After a crash, the routing that was just asked for takes back the rest.
    for turn in in_turns(open_machine_codes(subsample.pk)) if on else ():
        with ledger_for(subsample.pk) as ledger:
            if not ledger.subsample.human_only:
                return
            for ids in turn:
                take_back_machine_codes(ledger, ids)


def set_held(subsample: Subsample, on: bool, *, actor: User | None) -> None:
    with ledger_for(subsample.pk) as ledger:
        if subsample.row.exclude(held=on).update(held=on):
            summary = f"Held {subsample} back from raters." if on else f"Gave {subsample} back to raters."
            log(ledger.assessment, actor, "subsample.held", summary)
