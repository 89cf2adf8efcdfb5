"""A batch earns its verdict from its own blind sample."""

from collections import Counter

import pytest
from scipy.stats import binomtest

from scoring.cascade.routing.verdicts import AuditSample
from scoring.models import Audit, Job, Refutation, Response, Subsample
from scoring.services.assessments import switches
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.coding.tallies import counts
from scoring.services.jobs.queue import cancel
from scoring.services.jobs.runner import run_pending
from scoring.services.learning.cascades import examples_of
from scoring.services.verdicts import refuting
from scoring.services.verdicts.closing import close_batch, close_if_ready
from scoring.services.verdicts.pools import Pool, verdicts_of
from tests.builders import score
from tests.raters.leads.centre import words
from tests.scoring.services.verdicts.analyst import exported
from tests.scoring.services.verdicts.cycle import changed_code, deliver, queue, states, true_code, work_off


@pytest.fixture
def history(assessment):
    return deliver(assessment, 300, coded=True)


@pytest.fixture
def batch(assessment, history):
    return deliver(assessment, 300, seed=1)


@pytest.fixture
def page(client, coordinator):
    client.force_login(coordinator)
    return lambda path="": words(client.get(f"/a/trial/{path}"))


def closes(batch):
    close_if_ready(batch, force=False, actor=None)
    return batch.state == "closed"


def paused():
    return Subsample.objects.filter(paused=True).exists()


def test_a_sound_batch_is_confirmed_by_few_audits_and_closes_without_force(assessment, batch, rater, page, tmp_path):
    assert (states(batch), closes(batch)) == (["unconfirmed"], False)
    assert "The verdict will take about" in page()
    work_off(assessment, rater)
    assert 25 <= Audit.objects.count() <= 40
    assert counts(assessment).net_effort_reduction > 0.8
    assert (states(batch), closes(batch)) == (["confirmed"], True)
    configure(assessment, actor=None, target=0.999)
    assert {row["verdict"] for row in exported(assessment, tmp_path)} == {"", "confirmed"}


def test_a_forced_close_marks_the_machine_codes_and_loses_none(assessment, batch, page, tmp_path):
    coded = counts(assessment).machine + Audit.objects.count()
    assert f"and {300 - coded} of them would stay without a code" in page(f"batches/{batch.pk}/close/")
    assert {one.kind: one.count for one in close_if_ready(batch, force=True, actor=None)}["unconfirmed"] == coded
    assert Counter(row["verdict"] for row in exported(assessment, tmp_path))["unconfirmed"] == coded
    assert f"own audit has not confirmed: {coded}." in page(f"batches/{batch.pk}/report/")
    assert "Why responses wait" not in page()


@pytest.mark.long
def test_the_close_page_forces_nothing_that_it_did_not_show(client, page, batch):
    client.post(f"/a/trial/batches/{batch.pk}/close/")
    batch.refresh_from_db()
    assert batch.state == "open"


@pytest.mark.long
def test_a_batch_that_was_calibrated_on_its_own_sample_needs_no_audit(assessment, rater):
    batch = deliver(assessment, 500)
    work_off(assessment, rater)
    assert counts(assessment).machine > 200
    assert (Audit.objects.count(), states(batch), closes(batch)) == (0, ["confirmed"], True)
    assert states(deliver(assessment, 200, seed=1)) == ["unconfirmed"]


@pytest.mark.long
def test_pools_are_languages_and_domains_and_are_refuted_apart(assessment, rater):
    for item in ("q1", "q2"):
        deliver(assessment, 200, coded=True, item=item)
    assessment.items.filter(key="q2").update(domain="reading")
    batches = [deliver(assessment, 200, seed=1, item=item) for item in ("q1", "q2")]
    while response := queue().filter(reason="audit").first():
        code = changed_code if response.subsample.item.key == "q1" else true_code
        ratings.record_rating(response.pk, user=rater, code=code(response.text))
        score(assessment)
    assert [states(batch) for batch in batches] == [[], ["confirmed"]]


def test_an_item_that_falls_alone_is_recorded_against_its_floor(assessment, page):
    configure(assessment, actor=None, target=0.925, floor=0.8, agree_on_score=True)
    batch = deliver(assessment, 10)
    refuting.refute(batch, Pool("en", ""), AuditSample(10, 2, 8), Subsample.objects.get().pk)
    score(assessment)
    assert "2 of 10 audits, where 80.0% should agree" in page()
    assert "Two codes with one score count as agreeing" in page()
    assert "refutes the floor of 80%" in page("activity/")
    assert "to 0.925" in page("activity/")


def test_a_refuted_batch_goes_back_to_people_and_returns_only_on_its_own_sample(assessment, history, rater, page):
    batch = deliver(assessment, 900, seed=1)
    work_off(assessment, rater, changed_code, until=paused)
    subsample = Subsample.objects.get()
    assert (counts(assessment).machine, counts(assessment).effort_reduction) == (0, 0)
    assert not queue().filter(reason="audit").exists()
    assert "In use" not in page(f"subsamples/{subsample.pk}/")
    assert not subsample.versions.filter(pruned=False, evidence__automated=True).exists()

    switches.resume(subsample, actor=None)
    score(assessment)
    assert counts(assessment).machine == 0
    assert [example.representative for example in examples_of(subsample)[:300]] == [False] * 300
    work_off(assessment, rater, changed_code)
    machine = batch.responses.filter(source__in=["flm", "svm"])
    right = sum(one.code == changed_code(one.text) for one in machine)
    # The promise is about the rate, so one batch's count scatters around it.
    assert len(machine) > 150
    assert binomtest(right, len(machine), 0.95, alternative="less").pvalue > 0.1
    for path in ("", f"batches/{batch.pk}/close/", f"batches/{batch.pk}/report/"):
        assert "machine codes went back to people" in page(path)
    assert (states(batch), closes(batch)) == (["confirmed"], True)


@pytest.mark.long
def test_audits_refute_before_the_training_that_they_cause_can_discard_them(assessment, history, rater):
    deliver(assessment, 300, seed=1)
    for response in queue().filter(reason="audit"):
        ratings.record_rating(response.pk, user=rater, code=wrong(response))
    switches.retrain(Subsample.objects.get(), actor=None)
    score(assessment)
    assert paused()


def test_resume_finishes_a_refutation_that_a_crash_cut_short(assessment, batch, rater, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(refuting, "take_back_machine_codes", lambda *_: 1 / 0)
        for response in queue()[:20]:
            ratings.record_rating(response.pk, user=rater, code="0")
        run_pending(assessment, kinds=(Job.Kind.VERDICT,))
    assert "ZeroDivision" in Job.objects.get(state="failed").error
    Job.objects.all().delete()
    assert (states(batch), closes(batch)) == (["unconfirmed"], False)
    switches.resume(Subsample.objects.get(), actor=None)
    score(assessment)
    assert Refutation.objects.get().returned > 200
    assert counts(assessment).machine == 0


def test_neither_a_ruling_nor_sending_back_changes_an_audit(assessment, batch, rater, other_rater, lead):
    ruled, returned, corrected = queue().filter(reason="audit")[:3]
    given = [ratings.record_rating(one.pk, user=rater, code=wrong(one)) for one in (ruled, returned, corrected)]
    ratings.adjudicate(ruled.pk, user=lead, code=true_code(ruled.text))
    ratings.correct_rating(given[0], code=true_code(ruled.text), actor=rater)
    ratings.send_back(Response.objects.filter(pk=returned.pk), actor=lead)
    ratings.record_rating(returned.pk, user=other_rater, code=true_code(returned.text))
    ratings.correct_rating(given[2], code=true_code(corrected.text), actor=rater)
    sample = verdicts_of(batch)[0].sample
    assert (sample.agreed, sample.differed) == (1, 2)
    assert counts(assessment).second_codings == 0


def wrong(response):
    return str((int(true_code(response.text)) + 1) % 3)


@pytest.mark.long
def test_differences_go_to_review_and_do_not_block_closing(assessment, client, batch, rater, page):
    slips = list(queue().filter(reason="audit")[:2])
    for slip in slips:
        ratings.record_rating(slip.pk, user=rater, code=wrong(slip))
    work_off(assessment, rater)
    case = client.get("/a/trial/review/differences/").context["case"]
    ruling = {"response": case["response"].pk, "seen": case["seen"], "code": case["audit"].code}
    client.post("/a/trial/review/differences/", ruling)
    score(assessment)
    assert Response.objects.get(pk=ruling["response"]).code == ruling["code"]
    assert verdicts_of(batch)[0].sample.differed == 2
    assert "Unread audit differences" in page(f"batches/{batch.pk}/close/")
    assert [(one.kind, one.count) for one in close_if_ready(batch, force=False, actor=None)] == [("differing", 1)]
    assert batch.state == "closed"


@pytest.mark.long
def test_a_waiting_audit_shows_a_lead_nothing_of_the_machine_code(batch, rater, page):
    audit = queue().filter(reason="audit").first()
    assert not {"Confidence", "FLM", "SVM", "Nearest"} & set(page(f"responses/{audit.pk}/").split())
    ratings.record_rating(audit.pk, user=rater, code="1")
    assert "Confidence" in page(f"responses/{audit.pk}/")


@pytest.mark.long
def test_raising_the_target_leaves_no_useless_audit_in_the_queue(assessment, batch, rater):
    for response in queue()[:5]:
        ratings.record_rating(response.pk, user=rater, code=true_code(response.text))
    configure(assessment, actor=None, target=0.97)
    assert not queue().filter(reason="audit").exists()
    work_off(assessment, rater)
    assert Audit.objects.filter(discarded=True).count() == 5
    assert verdicts_of(batch)[0].sample.coded == Audit.objects.count() - 5
    assert states(batch) == ["confirmed"]


def test_a_cancelled_training_leaves_no_promise_that_the_codes_lack(assessment, batch, rater, page):
    work_off(assessment, rater)
    configure(assessment, actor=None, target=0.999)
    cancel(Job.objects.get(state="queued"), actor=None)
    assert (states(batch), closes(batch)) == (["unconfirmed"], False)
    assert "the promise does not hold for the machine codes of: q1 (en)" in page()
    assert "which clears" not in page(f"subsamples/{Subsample.objects.get().pk}/")


@pytest.mark.long
def test_human_only_leaves_no_effort_reduction_behind(assessment, batch, rater):
    for response in queue()[:5]:
        ratings.record_rating(response.pk, user=rater, code=true_code(response.text))
    switches.set_human_only(Subsample.objects.get(), True, actor=None)
    assert counts(assessment).effort_reduction == 0


def test_the_backlog_counts_the_codes_that_will_be_given(assessment, rater, other_rater):
    configure(assessment, actor=None, double_code_count=10)
    deliver(assessment, 30)
    assert (counts(assessment).backlog, counts(assessment).waiting) == (40, 30)


@pytest.mark.long
def test_a_closed_batch_keeps_its_verdict_through_a_later_refutation(assessment, batch, rater):
    work_off(assessment, rater)
    close_batch(batch, actor=None)
    deliver(assessment, 300, seed=2)
    work_off(assessment, rater, changed_code, until=paused)
    assert paused()
    assert states(batch) == ["confirmed"]


@pytest.mark.long
def test_each_batch_stands_on_its_own_audits(assessment, batch, rater):
    work_off(assessment, rater)
    assert [states(one) for one in (deliver(assessment, 100, seed=2), batch)] == [["unconfirmed"], ["confirmed"]]
