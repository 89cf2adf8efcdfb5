"""Creates an assessment and changes its settings."""

import re
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from scoring.cascade.classifiers.fine_tuning import wants_transformer
from scoring.cascade.records import COMPONENTS
from scoring.cascade.reference.graders import TECHNIQUES
from scoring.errors import OmethiError
from scoring.models import Assessment, Audit, Batch, Job, Member, Role, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.audits import start_afresh
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.rescoring import request_routing, train_anew
from scoring.services.coding.settling import settle
from scoring.services.jobs.queue import cancel

KEY = re.compile(r"[A-Za-z0-9_-]{1,50}")

Rule = tuple[Callable[[Any], bool], Any]
_FRACTION: Rule = (lambda value: 0 <= value <= 1, gettext_lazy("a share from 0 to 1, such as 0.05"))
_PROMISE: Rule = (lambda value: 0.5 <= value < 1, gettext_lazy("at least 0.5 and below 1, such as 0.95"))
_COUNT: Rule = (lambda value: 0 <= value <= 1_000_000, gettext_lazy("a count from 0 to 1,000,000"))
RULES: dict[str, Rule] = {
    "name": (lambda value: 0 < len(value.strip()) <= 200, gettext_lazy("1 to 200 characters long")),
    "policy_name": (lambda value: value in Assessment.PolicyName.values, gettext_lazy("assured or paper")),
    "components": (
        lambda value: set(value) <= set(COMPONENTS),
        format_lazy(gettext_lazy("chosen from {}"), ", ".join(COMPONENTS)),
    ),
    "reference_technique": (
        lambda value: value in TECHNIQUES,
        format_lazy(gettext_lazy("one of {}"), ", ".join(TECHNIQUES)),
    ),
    "target": _PROMISE,
    "floor": (lambda value: value is None or 0 <= value < 1, gettext_lazy("a share from 0 to the target, such as 0.9")),
    "assurance": _PROMISE,
    "audit_rate": (lambda value: value is None or _FRACTION[0](value), _FRACTION[1]),
    "audit_minimum": _COUNT,
    "double_code_share": _FRACTION,
    "double_code_count": _COUNT,
    "double_code_raters": (lambda value: 2 <= value <= 20, gettext_lazy("from 2 to 20")),
    "disagreement": (lambda value: value in Assessment.Disagreement.values, gettext_lazy("lead or first")),
    "rater_threshold": _FRACTION,
}
RETRAINING = {"policy_name", "components", "target", "floor", "assurance", "agree_on_score", "reference_technique"}
REROUTING = {
    "audit_rate",
    "audit_minimum",
    "double_code_share",
    "double_code_count",
    "double_code_raters",
    "fine_tuning",
}


def find_assessment(key: str) -> Assessment:
    if assessment := Assessment.objects.filter(key=key).first():
        return assessment
    known = ", ".join(Assessment.objects.order_by("key").values_list("key", flat=True))
    advice = _("These exist: %(keys)s.") % {"keys": known} if known else _("Importing a file creates one.")
    raise OmethiError(_("There is no assessment '%(key)s'. %(advice)s") % {"key": key, "advice": advice})


def check_key(key: str) -> None:
    if not KEY.fullmatch(key):
        message = _("'%(key)s' cannot be an assessment's key. Use up to 50 letters (a–z), digits, - and _.")
        raise OmethiError(message % {"key": key})


def check_free(key: str) -> None:
    check_key(key)
    if Assessment.objects.filter(key=key).exists():
        message = _("An assessment with the key '%(key)s' exists already. Choose another key.")
        raise OmethiError(message % {"key": key})


@transaction.atomic
def create_assessment(key: str, name: str = "", *, actor: User | None) -> Assessment:
    check_free(key)
    assessment = Assessment.objects.create(key=key, name=name.strip() or key)
    if actor:
        Member.objects.create(assessment=assessment, user=actor, role=Role.COORDINATOR)
    log(assessment, actor, "assessment.created", f"Created the assessment “{assessment.name}”.")
    return assessment


def configure(assessment: Assessment, *, actor: User | None, **settings: Any) -> None:
    """Change the given fields, and decide the open machine codes again if they depend on one."""
    for name, value in settings.items():
        if name in RULES and not RULES[name][0](value):
            message = _("The %(setting)s must be %(rule)s, not '%(value)s'.")
            raise OmethiError(message % {"setting": _label(name), "rule": RULES[name][1], "value": shown(value)})
    if "components" in settings:
        settings["components"] = [component.value for component in COMPONENTS if component in settings["components"]]
    subsamples = Subsample.objects.filter(item__assessment=assessment)
    with transaction.atomic():
        assessment.refresh_from_db()
        changes = {name: value for name, value in settings.items() if getattr(assessment, name) != value}
        if not changes:
            return
        floor, target = (changes.get(name, getattr(assessment, name)) for name in ("floor", "target"))
        if floor is not None and floor > target:
            message = _("The floor (%(floor)g) cannot be above the target (%(target)g). Lower it, or clear it.")
            raise OmethiError(message % {"floor": floor, "target": target})
        told = "; ".join(
            f"{_label(name)} from {shown(getattr(assessment, name))} to {shown(new)}" for name, new in changes.items()
        )
        if changes.keys() & RETRAINING:
            train_anew(subsamples)
            subsamples.update(outdated=True)
        elif changes.keys() & REROUTING:
            request_routing(subsamples)
        before = assessment.policy
        for name, value in changes.items():
            setattr(assessment, name, value)
        assessment.save(update_fields=changes)
        log(assessment, actor, "policy.changed", f"Changed {told}.")
        if assessment.policy.asks_more_than(before.terms) or "policy_name" in changes:
            # Audits so far speak of codes given under the weaker promise, and would refute a sound subsample.
            audited = Audit.objects.filter(subsample__in=subsamples, batch__state=Batch.State.OPEN, discarded=False)
            for subsample_id in sorted(set(audited.values_list("subsample", flat=True))):
                with ledger_for(subsample_id) as ledger:
                    start_afresh(ledger)
        if not (assessment.fine_tuning and wants_transformer(assessment.policy)):
            tuning = assessment.jobs.filter(kind=Job.Kind.FINE_TUNE)
            tuning.filter(state=Job.State.QUEUED).delete()
            for job in tuning.filter(state=Job.State.RUNNING):
                cancel(job, actor=actor)
        elif "fine_tuning" in changes:
            assessment.jobs.filter(kind=Job.Kind.FINE_TUNE, state=Job.State.CANCELLED).delete()
    if changes.get("disagreement") == Assessment.Disagreement.FIRST:
        for subsample in subsamples.filter(responses__disputed=True).distinct():
            with ledger_for(subsample.pk) as ledger:
                for state in ledger.states(subsample.responses.open().filter(disputed=True)):
                    settle(ledger, state)


def _label(name: str) -> str:
    return name.removesuffix("_name").replace("_", " ")


def shown(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "auto" if value is None else str(value)
