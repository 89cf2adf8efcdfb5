"""A batch's quality report."""

import pytest

from scoring.models import Audit
from scoring.services.assessments.settings import configure
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.raters.leads.centre import double_coded, words
from tests.raters.work import code_all, distinct, waiting


@pytest.fixture
def report(client, coordinator):
    client.force_login(coordinator)
    return lambda batch: client.get(f"/a/trial/batches/{batch.pk}/report/")


def test_the_machine_only_figure_stands_beside_the_flattering_one(report, assessment, rater):
    configure(assessment, actor=None, audit_rate=0.2, audit_minimum=0, target=0.6)
    add_responses(assessment, [("it melts", "1")] * 60)
    batch = waiting(assessment, ["it melts"] * 60 + distinct(20))[0].batch
    wrong = Audit.objects.first().response_id
    code_all(rater, lambda assignment: "0" if assignment.response_id == wrong else "1")
    audits, page = Audit.objects.count(), report(batch)
    found, machine = page.context["report"], 60 - audits
    assert 0 < audits < 30
    assert found.audit.agreement.value == pytest.approx(1 - 1 / audits)
    assert found.audit.shift.value == pytest.approx(1 / audits)
    assert found.overall.agreement.value == pytest.approx(1 - machine / 80 / audits)
    assert found.overall.shift.value == pytest.approx(machine / 80 / audits)
    assert found.overall.agreement.low == pytest.approx(1 - machine / 80 * (1 - found.audit.agreement.low))
    assert (found.counts.effort_reduction, found.counts.net_effort_reduction) == (60 / 80, machine / 80)
    assert [version.codes for version in found.lines[0].versions] == [machine]
    assert f"Machine codes alone ({audits} audits)" in words(page)


@pytest.mark.matching_only
def test_without_an_audit_the_quality_is_undefined_and_a_concern(report, assessment):
    add_responses(assessment, [("it melts", "1")] * 6)
    page = report(waiting(assessment, ["it melts"] * 4)[0].batch)
    assert "counting human codes as perfect–" in words(page)
    assert "own audit has not confirmed: 4." in words(page)
    assert "reliability is unknown" in words(page)


def test_it_covers_its_own_batch_and_lists_what_is_open(report, assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["11"] * 3)
    batch = double_coded(assessment, rater, other_rater, ["01", "22"], texts=["one", "two"])[0].batch
    page = report(batch)
    assert (page.context["report"].raters.exact.value, page.context["report"].raters.exact.n) == (0.5, 2)
    assert "no lead has settled: 1." in words(page)
    assert "below the threshold: 2." in words(page)
    configure(assessment, actor=None, rater_threshold=0.9)
    close_batch(batch, actor=None)
    configure(assessment, actor=None, rater_threshold=0.4)
    text = words(report(batch))
    assert "closed without a code: 1." in text
    assert "below the threshold: 2." in text
    assert "rater threshold from 0.92 to 0.9." in text
    assert "to 0.4" not in text


@pytest.mark.matching_only
def test_a_closed_batch_answers_to_the_promise_that_it_was_closed_under(report, assessment, rater):
    configure(assessment, actor=None, audit_rate=0.3, audit_minimum=0, target=0.6)
    add_responses(assessment, [("it melts", "1")] * 60)
    batch = waiting(assessment, ["it melts"] * 60)[0].batch
    code_all(rater, lambda assignment: "1")
    close_batch(batch, actor=None)
    configure(assessment, actor=None, target=0.99, audit_rate=0)
    page = report(batch)
    assert page.context["report"].lines[0].verdict == "confirmed"
    assert "Audits are held against a target of 60" in words(page)
    assert "It holds at least 30" in words(page)


@pytest.mark.matching_only
def test_audits_that_nobody_coded_are_closed_with_their_machine_code_unconfirmed(report, assessment):
    configure(assessment, actor=None, audit_rate=0.2, audit_minimum=0)
    add_responses(assessment, [("it melts", "1")] * 60)
    batch = waiting(assessment, ["it melts"] * 60)[0].batch
    assert report(batch).context["report"].counts.effort_reduction == 1
    close_batch(batch, actor=None)
    found = report(batch).context["report"]
    assert (found.counts.machine, found.counts.deferred, found.counts.audited) == (60, 0, 0)
    assert [(concern.kind, concern.count) for concern in found.concerns] == [("unconfirmed", 60)]


def test_a_batch_of_history_has_nothing_to_answer_for(report, assessment):
    batch = add_responses(assessment, [("it melts", "1"), (" ", "")])
    score(assessment)
    assert "Open concerns None." in words(report(batch))


def test_another_assessments_batch_is_not_found(report, outsider):
    assert report(add_responses(outsider.memberships.get().assessment, [("theirs", "1")])).status_code == 404
