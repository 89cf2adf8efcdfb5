"""A closed batch changes only by amendment, and the old code stays on record."""

import pytest

from scoring.errors import OmethiError
from scoring.models import Activity, Amendment, Audit, Code, Response, Subsample
from scoring.services.assessments.amending import amend
from scoring.services.assessments.codes import edit_code
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.erasure import erase_person
from scoring.services.figures.audit import audit_cells
from scoring.services.learning.cascades import examples_of, untrained_of
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.invariants import assert_consistent
from tests.raters.leads.centre import words
from tests.scoring.services.verdicts.analyst import assert_overview_equals_exports, exported
from tests.scoring.services.verdicts.cycle import queue

pytestmark = pytest.mark.matching_only


@pytest.fixture
def batch(assessment, rater):
    """FLM codes `heat` as 2 and raters audit it, `cold` is closed without a code, and one response is blank."""
    configure(assessment, actor=None, audit_rate=0.2)
    add_responses(assessment, [("heat", "2")] * 3)
    batch = add_responses(assessment, [("heat", "")] * 60 + [("cold", ""), ("", "")])
    score(assessment)
    for response in queue().filter(reason="audit"):
        record_rating(response.pk, user=rater, code="2")
    score(assessment)
    close_batch(batch, actor=None)
    return batch


def test_amending_everything_leaves_the_state_at_closing_and_the_audit_whole(assessment, batch, coordinator, tmp_path):
    def record():
        files = [exported(assessment, tmp_path, layout, state="closing") for layout in ("long", "ratings", "scores")]
        return files, list(Audit.objects.sampled().values()), audit_cells(assessment)

    before = record()
    assert batch.responses.filter(source="flm").exists()
    assert before[2]
    assert amend(batch.responses.all(), code="0", reason="Misprint", actor=coordinator) == 62
    assert amend(batch.responses.all(), code="0", reason="Misprint", actor=coordinator) == 0
    assert amend(batch.responses.filter(text="heat"), code="1", reason="Part credit", actor=coordinator) == 60
    score(assessment)
    assert record() == before
    assert_consistent()
    assert_overview_equals_exports(assessment, tmp_path)
    rows = [row for row in exported(assessment, tmp_path) if row["amended"]]
    assert {(row["text"], row["score"], row["source"], row["final"]) for row in rows} == {
        ("heat", 1, "adjudication", True),
        ("cold", 0, "adjudication", True),
        ("", 0, "blank", True),
    }
    assert sum(row["purpose"] == "amendment" for row in exported(assessment, tmp_path, "ratings")) == 122


def test_changes_lists_what_differs_from_closing(assessment, batch, coordinator, tmp_path):
    kept, undone = batch.responses.filter(source="flm")[:2]
    for response, code in ((kept, "0"), (kept, "1"), (undone, "0"), (undone, "2")):
        amend(Response.objects.filter(pk=response.pk), code=code, reason=f"To {code}", actor=coordinator)
    [row] = exported(assessment, tmp_path, "changes")
    wanted = {"response_id": kept.external_id, "old_code": "2", "old_score": 2, "old_source": "flm", "code": "1"}
    assert row == row | wanted | {"score": 1, "reason": "To 1", "amended_by": "coordinator", "amendments": 2}


@pytest.mark.parametrize(
    ("code", "reason", "cause"), [("1", "Why", "blank"), ("7", "Why", "codes"), ("0", " ", "reason")]
)
def test_a_refused_amendment_changes_nothing(batch, coordinator, code, reason, cause):
    with pytest.raises(OmethiError, match=cause):
        amend(batch.responses.all(), code=code, reason=reason, actor=coordinator)
    assert not Amendment.objects.exists()


def test_an_amended_code_teaches_and_is_no_evidence(assessment, coordinator):
    history = add_responses(assessment, [("heat", "2")] * 3)
    batch = add_responses(assessment, [("cold", "")])
    batch.responses.update(in_sample=True)
    for one in (history, batch):
        close_batch(one, actor=None)
    amend(Response.objects.all(), code="1", reason="Error", actor=coordinator)
    subsample = Subsample.objects.get()
    assert [(one.code, one.evidence_code) for one in examples_of(subsample)] == [("1", "2")] * 3
    assert untrained_of(subsample) == []


def test_the_old_code_keeps_its_score_and_erasure_takes_the_reason(assessment, batch, coordinator):
    cold = batch.responses.filter(text="cold")
    for code in "10":
        amend(cold, code=code, reason="Appeal by Ann", actor=coordinator)
    with pytest.raises(OmethiError, match="final"):
        edit_code(Code.objects.get(value="1"), actor=None, score=0.5)
    erase_person(assessment, person_id=cold.get().person_id, actor=None)
    assert not Amendment.objects.exists()
    assert not Activity.objects.filter(summary__contains="Ann").exists()


def test_a_coordinator_amends_a_search_unless_it_has_changed(assessment, batch, coordinator, client):
    client.force_login(coordinator)
    url = "/a/trial/responses/amend/?q=heat"
    asked = client.post(url, {"all": "1"})
    assert "Amend 60 responses" in words(asked)
    assert "stay as they are: 3" in words(asked)
    answer = {"all": "1", "code": "1", "reason": "Guide error", "seen": asked.context["seen"]}
    one = batch.responses.first()
    amend(Response.objects.filter(pk=one.pk), code="0", reason="Appeal", actor=coordinator)
    stale = client.post(url, answer)
    assert "have changed" in words(stale)
    assert "Guide error" in stale.text
    answer["seen"] = stale.context["seen"]
    assert "Amended 60 responses" in words(client.post(url, answer, follow=True))
    assert "that code already" in words(client.post(url, answer, follow=True))
    assert "Guide error" in words(client.get(f"/a/trial/responses/{one.pk}/"))
    report = words(client.get(f"/a/trial/batches/{batch.pk}/report/"))
    assert "since closing: 61. Responses whose code differs from the one at closing: 60." in report
