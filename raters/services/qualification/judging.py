"""Judges qualifying sets and seeded checks, and lets a lead overrule the result."""

from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Qualification, QualificationRules
from scoring.errors import OmethiError
from scoring.models import Item, User
from scoring.services.activity import log

State, Cause = Qualification.State, Qualification.PauseCause


class SetResult(NamedTuple):
    passed: bool
    correct: int
    size: int
    attempts_left: int


def rules_of(item: Item) -> QualificationRules:
    return getattr(item, "qualification_rules", None) or QualificationRules(item_id=item.pk)


def qualification_of(user: User, item: Item) -> Qualification:
    return Qualification.objects.filter(user=user, item=item).first() or Qualification(user=user, item=item)


def pass_share(item: Item) -> float:
    """The item's own pass mark, or else NAEP's for its number of scores."""
    chosen = rules_of(item).pass_share
    levels = len({code.score for code in item.codes.all() if not code.retired} - {None})
    return chosen if chosen is not None else 0.9 if levels <= 2 else 0.8 if levels == 3 else 0.7


def answers(user: User, item: Item, kind: Assignment.Kind) -> QuerySet[Assignment]:
    return Assignment.objects.filter(user=user, exemplar__item=item, kind=kind, state=Assignment.State.CODED)


@transaction.atomic
def judge_set(user: User, item: Item) -> SetResult | None:
    """Decide the rater's current qualifying set, once it has nothing left to answer."""
    qualification = _locked(user, item)
    result = _result(user, item, qualification.attempt)
    if qualification.state != State.PENDING or result is None:
        return None
    passed, correct, size, attempts_left = result
    if passed or not attempts_left:
        qualification.state = State.PASSED if passed else State.FAILED
    else:
        qualification.attempt += 1
    qualification.save()
    outcome = "passed" if passed else "failed"
    summary = f"{user} {outcome} a qualifying set on {item}, with {correct} of {size}."
    log(item.assessment, None, f"qualification.{outcome}", summary)
    return result


def result_after(answer: Assignment) -> SetResult | None:
    """The result of the qualifying set that this answer completed, if it did."""
    user, item = answer.user, answer.subsample.item
    given = answers(user, item, Assignment.Kind.QUALIFYING).filter(attempt=answer.attempt)
    own = qualification_of(user, item)
    judged = own.state != State.PENDING or own.attempt != answer.attempt
    return _result(user, item, answer.attempt) if judged and given.order_by("coded_at", "pk").last() == answer else None


def _result(user: User, item: Item, attempt: int) -> SetResult | None:
    """None for less than a whole set."""
    given, rules = answers(user, item, Assignment.Kind.QUALIFYING).filter(attempt=attempt), rules_of(item)
    marks = list(given.values_list("correct", flat=True))
    if len(marks) < rules.set_size:
        return None
    correct = marks.count(True)
    return SetResult(correct / len(marks) >= pass_share(item), correct, len(marks), max(rules.attempts - attempt, 0))


@transaction.atomic
def judge_checks(user: User, item: Item) -> None:
    """Pause the rater on the item if they missed too many of their latest checks."""
    marks = _latest_checks(_locked(user, item), item)
    if marks.count(False) >= rules_of(item).miss_limit:
        pause(user, item=item, actor=None, why=f"They missed {marks.count(False)} of their last {len(marks)} checks.")


@transaction.atomic
def reconsider_pause(user: User, item: Item) -> None:
    """End a pause for missed checks that a correction has left without its ground. The other misses still count."""
    qualification = _locked(user, item)
    too_many = _latest_checks(qualification, item).count(False) >= rules_of(item).miss_limit
    if qualification.paused_at and qualification.pause_cause == Cause.CHECKS and not too_many:
        qualification.paused_at = None
        qualification.save()
        summary = f"Lifted the pause of {user} on {item}: they corrected a missed check at once."
        log(item.assessment, None, "qualification.resumed", summary)


def _latest_checks(qualification: Qualification, item: Item) -> list[bool | None]:
    checks = answers(qualification.user, item, Assignment.Kind.CHECK).filter(exemplar__retired=False)
    if qualification.resumed_at:
        checks = checks.filter(coded_at__gt=qualification.resumed_at)
    return list(checks.order_by("-coded_at").values_list("correct", flat=True)[: rules_of(item).miss_window])


@transaction.atomic
def pause(user: User, *, item: Item, actor: User | None, why: str = "") -> None:
    """Give the rater nothing more of this item. Their leases end at their next request, or expire."""
    qualification = _locked(user, item)
    if qualification.paused_at is None:
        qualification.paused_at, qualification.pause_cause = timezone.now(), Cause.LEAD if actor else Cause.CHECKS
        qualification.save()
        log(item.assessment, actor, "qualification.paused", f"Paused {user} on {item}. {why}".strip())


@transaction.atomic
def lift_pause(user: User, *, item: Item, actor: User | None) -> None:
    qualification = _locked(user, item)
    if qualification.paused_at is not None:
        qualification.paused_at, qualification.resumed_at = None, timezone.now()
        qualification.save()
        log(item.assessment, actor, "qualification.resumed", f"Lifted the pause of {user} on {item}.")


@transaction.atomic
def grant_attempt(user: User, *, item: Item, actor: User | None) -> None:
    """Have the rater take one more qualifying set."""
    qualification = _locked(user, item)
    if qualification.state != State.PENDING:
        qualification.state, qualification.attempt = State.PENDING, qualification.attempt + 1
        qualification.save()
        log(item.assessment, actor, "qualification.reopened", f"Gave {user} another qualifying set on {item}.")


@transaction.atomic
def qualify(user: User, *, item: Item, actor: User | None) -> None:
    """Pass the rater without a set."""
    qualification = _locked(user, item)
    if qualification.state != State.PASSED:
        qualification.state = State.PASSED
        qualification.save()
        log(item.assessment, actor, "qualification.granted", f"Qualified {user} on {item} without a set.")


@transaction.atomic
def set_rules(item: Item, *, actor: User | None, **fields: Any) -> QualificationRules:
    rules = QualificationRules.objects.filter(item=item).first() or QualificationRules(item_id=item.pk)
    for name, value in fields.items():
        setattr(rules, name, value)
    if min(rules.set_size, rules.attempts, rules.miss_limit) < 1:
        raise OmethiError(_("A set's size, the attempts and the misses that pause a rater must each be at least 1."))
    if rules.miss_limit > rules.miss_window:
        message = _("Nobody can miss %(limit)d of %(window)d checks. Widen the window.")
        raise OmethiError(message % {"limit": rules.miss_limit, "window": rules.miss_window})
    if not (0 <= rules.check_share <= 1 and 0 <= (rules.pass_share or 0) <= 1):
        raise OmethiError(_("The pass mark and the share of checks must be between 0 and 1."))
    rules.item = item
    rules.save()
    changes = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in fields.items())
    log(item.assessment, actor, "qualification.rules", f"Set the rules of {item}: {changes}.")
    return rules


def _locked(user: User, item: Item) -> Qualification:
    return Qualification.objects.select_for_update().get_or_create(user=user, item=item)[0]
