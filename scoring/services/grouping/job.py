"""The job that gives each response of a subsample its sentence vector and its theme."""

from itertools import islice

from scoring.cascade.grouping.themes import spelling_vectors, themes_of
from scoring.cascade.records import Json, Progress
from scoring.errors import ModelUnavailable
from scoring.models import Job, Meaning, Response, Subsample
from scoring.services.coding.ledger import ledger_for
from scoring.services.grouping.meanings import VECTOR_TYPE, fingerprint_of
from scoring.services.learning.cascades import answers_of, resources

CHUNK = 500


def run(job: Job, progress: Progress) -> Json:
    subsample = Subsample.objects.select_related("item").filter(pk=job.params["subsample"]).first()
    if subsample is None:
        return {}
    result: Json = {"read": fingerprint_of(subsample), "warnings": []}
    if not (answers := answers_of(subsample)):
        return result
    texts, kept = [*(answer.text for answer in answers.values()), *subsample.question().references], resources()
    try:
        vectors = stored = kept.embed(kept.sentence_model, texts, progress)
    except ModelUnavailable as error:
        result["warnings"].append(f"These groups go by spelling, not by meaning. {error}")
        vectors = spelling_vectors(texts, subsample.language)
        stored = vectors[:, :0]
    progress(0.9, "Finding themes")
    themes = themes_of(list(answers.values()), vectors[: len(answers)], vectors[len(answers) :])
    meanings = (
        Meaning(
            response_id=pk,
            vector=stored[at].astype(VECTOR_TYPE).tobytes(),
            theme=themes.numbers[at],
            typicality=themes.typicality[at],
            closeness=None if themes.closeness is None else themes.closeness[at],
        )
        for at, pk in enumerate(answers)
    )
    while chunk := list(islice(meanings, CHUNK)):
        with ledger_for(subsample.pk):
            # A batch may have been removed meanwhile, or a text replaced.
            here = Response.objects.visible().filter(pk__in=[one.pk for one in chunk])
            texts_now = dict(here.values_list("pk", "text"))
            Meaning.objects.bulk_create(
                [one for one in chunk if texts_now.get(one.pk) == answers[one.pk].text],
                update_conflicts=True,
                unique_fields=["response"],
                update_fields=["vector", "theme", "typicality", "closeness"],
            )
    return result
