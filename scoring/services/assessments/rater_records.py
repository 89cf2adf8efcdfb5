"""The only writes to the raters app's tables from here: they must change in the transaction that merges a code."""

from django.apps import apps

from scoring.models import Batch, Code


def need(code: Code) -> bool:
    """Whether an exemplar has this code. Without it, the exemplar could never be answered correctly."""
    return apps.get_model("raters.Exemplar").objects.filter(item=code.item, code=code.value).exists()


def follow_merge(old: Code, new: Code) -> None:
    """Let no rater count as wrong for the other name of one code."""
    apps.get_model("raters.Exemplar").objects.filter(item=old.item, code=old.value).update(code=new.value)
    # A live assignment keeps the code as it was sent, by which a replayed request is known.
    answers = apps.get_model("raters.Assignment").objects.filter(exemplar__item=old.item)
    answers.filter(code=old.value).update(code=new.value)
    answers.filter(exemplar__code=new.value, code=new.value).update(correct=True)
    readings = apps.get_model("raters.Reading").objects.filter(
        response__subsample__item=old.item, response__batch__state=Batch.State.OPEN
    )
    readings.filter(code=old.value).update(code=new.value)
    readings.filter(lead_code=old.value).update(lead_code=new.value)
