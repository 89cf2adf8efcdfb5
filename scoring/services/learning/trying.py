"""Shows what a subsample's live cascade would do with a text. It is a job, since the web process loads no model."""

from django.utils.translation import gettext as _

from scoring.cascade.explanation import explain
from scoring.cascade.records import Answer, Json, Progress
from scoring.errors import OmethiError
from scoring.models import Job, Subsample, User
from scoring.services.jobs.queue import enqueue
from scoring.services.learning.cascades import load_cascade, non_attempts_in

BEFORE_SCORING = 10


def try_text(subsample: Subsample, *, text: str, context: str = "", actor: User | None) -> Job:
    if not text.strip():
        raise OmethiError(_("Type a response to try."))
    return enqueue(
        Job.Kind.TRY_TEXT,
        assessment=subsample.item.assessment,
        title=str(subsample),
        params={"subsample": subsample.pk, "text": text, "context": context},
        priority=BEFORE_SCORING,
        actor=actor,
    )


def run(job: Job, progress: Progress) -> Json:
    subsample = Subsample.objects.get(pk=job.params["subsample"])
    if subsample.live_version is None:
        message = _("%(subsample)s has no trained cascade yet. Try again when its training has finished.")
        raise OmethiError(message % {"subsample": subsample})
    cascade = load_cascade(subsample.live_version)
    answer = Answer(job.params["text"], job.params["context"])
    key = cascade.normaliser.key(answer)
    votes = subsample.responses.filter(match_key=key).votes()
    [verdict] = cascade.route([answer], {key: dict(votes)}, progress)
    listed = non_attempts_in(subsample.item.assessment, subsample.language)
    verdict = listed.without_credit(answer.text, verdict, subsample.item.scores())
    return {
        "code": verdict.code,
        "source": verdict.source,
        "reason": verdict.reason,
        "confidence": verdict.confidence,
        "normalised": cascade.normaliser.normalise(answer.text),
        "explanation": explain(verdict.evidence) or [cascade.evidence.summary],
    }
