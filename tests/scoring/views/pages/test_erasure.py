import numpy as np
import pytest

from scoring.models import Activity, Assessment, Job, Response, Subsample
from scoring.services.coding.tallies import counts
from scoring.services.learning.cascades import resources
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score

PERSON = "p1-3"
"""One of the three whose "it is wet" makes a group eligible."""


def erase(visitor, person=PERSON):
    return visitor.post("erase", person_id=person, confirmed=1)


def test_finding_a_person_erases_nothing(as_coordinator, delivery):
    assert [one.text for one in as_coordinator.post("erase", person_id=PERSON).context["found"]] == ["it is wet"]
    assert Response.objects.count() == 13


@pytest.mark.matching_only
def test_erasure_reaches_a_closed_batch_its_pool_and_the_counts(
    as_coordinator, assessment, history, delivery, outsider
):
    namesake = add_responses(Assessment.objects.get(key="other"), [("theirs", "1")])
    namesake.responses.update(person_id=PERSON)
    close_batch(history, actor=None)
    assert "Erased 1 response" in erase(as_coordinator).text
    assert [one.text for one in Response.objects.filter(person_id=PERSON)] == ["theirs"]
    assert delivery.responses.get(text="it is wet").code == ""
    score(assessment)
    assert (counts(assessment).responses, counts(assessment).machine) == (12, 3)
    assert Activity.objects.filter(action="person.erased").exists()
    assert not Activity.objects.filter(summary__contains=PERSON).exists()


def test_erasure_deletes_models_vectors_and_exports(as_coordinator, assessment, subsample):
    kept, computed = resources(), []

    def embed(texts):
        computed.extend(texts)
        return np.ones((len(texts), 2))

    weights, unrelated, _orphan = (kept.store.put({"w": np.full(2, value)}) for value in (1, 2, 3))
    Subsample.objects.update(transformer_part={"weights": weights})
    elsewhere = Assessment.objects.create(key="other").items.create(key="q1")
    elsewhere.subsamples.create(language="en", transformer_part={"weights": unrelated})
    kept.vectors.fetch("space", ["it is wet", "the sun"], embed)
    export = Job.objects.create(assessment=assessment, kind="export", state="done", result={"file": "long.csv"})
    export.folder.mkdir(parents=True)
    (export.folder / "long.csv").write_text(PERSON)

    erase(as_coordinator)

    computed.clear()
    kept.vectors.fetch("space", ["it is wet", "the sun"], embed)
    assert computed == ["it is wet"]
    assert [path.name for path in kept.store.folder.iterdir()] == [unrelated]
    assert (Subsample.objects.get(pk=subsample.pk).transformer_part, export.file) == (None, None)
    assert not subsample.versions.filter(pruned=False).exists()


def test_another_persons_copy_does_not_keep_the_erased_responses_id(as_coordinator, history, delivery):
    name, copy = history.responses.get(person_id=PERSON).external_id, delivery.responses.filter(text="it is wet")
    copy.update(copy_of=name, excluded=True)
    erase(as_coordinator)
    assert copy.get().copy_of not in ("", name)


def test_erasure_waits_for_a_job_that_holds_the_texts(as_coordinator, assessment, delivery):
    Job.objects.create(assessment=assessment, kind="export", state="running")
    assert "Wait for it or cancel it" in erase(as_coordinator).text
    assert Response.objects.count() == 13


@pytest.mark.parametrize("person", ["", " ", "p1", "P1-3"])
def test_only_an_exact_id_erases(as_coordinator, delivery, person):
    delivery.responses.update(person_id="")
    assert erase(as_coordinator, person).context["form"].errors
    assert Response.objects.count() == 13


def test_an_administrator_deletes_a_stored_backup(client, admin):
    job = Job.objects.create(kind="backup", state="done", finished_at="2026-01-01T00:00Z", result={"file": "a.zip"})
    job.folder.mkdir(parents=True)
    client.force_login(admin)
    for _ in range(2):
        client.post("/backup/", {"delete": job.pk})
    assert (job.folder.exists(), Job.objects.exists()) == (False, False)
