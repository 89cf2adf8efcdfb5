"""Keeps the raters' tables in step with changes to codes, responses and batches."""

from typing import Any

from django.dispatch import receiver

from raters.models import Assignment, Exemplar, SpotCheck
from raters.services.qualification.exemplars import follow_ruling
from raters.services.review.replies import drop_words_of_rulings
from scoring.models import Batch, Code, Response
from scoring.services.coding.ratings import set_flagged
from scoring.services.signals import (
    code_corrected,
    code_merged,
    removing_batch,
    removing_code,
    sent_back,
    text_replaced,
)


@receiver(removing_code)
def has_exemplar(code: Code, **_: Any) -> bool:
    """Without its code, the exemplar could never be answered correctly."""
    return Exemplar.objects.filter(item=code.item, code=code.value).exists()


@receiver(code_merged)
def follow_merge(old: Code, new: Code, **_: Any) -> None:
    """Let no rater count as wrong for the other name of one code."""
    Exemplar.objects.filter(item=old.item, code=old.value).update(code=new.value)
    # A live assignment keeps the code as it was sent, by which a replayed request is known.
    answers = Assignment.objects.filter(exemplar__item=old.item)
    answers.filter(code=old.value).update(code=new.value)
    answers.filter(exemplar__code=new.value, code=new.value).update(correct=True)
    checks = SpotCheck.objects.filter(response__subsample__item=old.item, response__batch__state=Batch.State.OPEN)
    checks.filter(code=old.value).update(code=new.value)
    checks.filter(lead_code=old.value).update(lead_code=new.value)


@receiver(code_corrected)
def follow_correction(responses: Any, code: str, **_: Any) -> None:
    follow_ruling(responses, code)
    drop_words_of_rulings(responses)


@receiver(sent_back)
def stop_judging_by(responses: list[int], **_: Any) -> None:
    """Their code is in doubt, and raters who follow a changed guide must not be paused for it."""
    judging = (Exemplar.Use.PRACTICE, Exemplar.Use.QUALIFYING, Exemplar.Use.CHECK)
    Exemplar.objects.filter(response__in=responses, use__in=judging).update(retired=True)


@receiver(removing_batch)
def has_answers(batch: Batch, **_: Any) -> str | None:
    """These are raters' own codes, which no rating holds."""
    answers = Assignment.objects.filter(response__batch=batch, kind__in=(Assignment.Kind.PILOT, Assignment.Kind.ANCHOR))
    if answers.exclude(code="").exists():
        return "raters have coded some of its responses in a pilot round or as anchors"
    return None


@receiver(text_replaced)
def forget_old_text(responses: list[int], **_: Any) -> None:
    """No exemplar's code, answer to it, flag or code yet to be sent was meant for the new text."""
    Exemplar.objects.filter(response__in=responses).update(retired=True)
    Assignment.objects.filter(response__in=responses, rating=None).delete()
    for pk in Response.objects.filter(pk__in=responses, flagged=True).values_list("pk", flat=True):
        set_flagged(pk, False)
