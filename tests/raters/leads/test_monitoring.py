"""What the monitoring pages count, and what they leave out."""

import random
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from benchmarks.simulated_raters import CODES, SOUND, Habit
from raters.models import Assignment
from raters.services.monitoring.tables import against_threshold
from raters.services.qualification.exemplars import mark
from raters.services.qualification.judging import set_rules
from scoring.measures import proportion
from scoring.models import Item, Rating
from scoring.services.accounts.members import remove_member
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import adjudicate, record_rating, send_back
from tests.builders import add_member, add_responses, score
from tests.raters.leads.centre import double_coded, only, words
from tests.raters.work import code_all, distinct, give, member_of, take, waiting

RATERS = "/a/trial/raters/"


def exact(client, **filters):
    found = client.get(RATERS, filters).context["agreement"].exact
    return found.value, found.n


def rows(client):
    return {row.user.username: row for row in client.get(RATERS).context["raters"]}


@pytest.mark.long
def test_the_page_singles_out_the_careless_and_the_lenient_rater_and_nobody_else(as_lead, assessment):
    habits = {"careless": Habit(guesses=0.6), "lenient": Habit(lean=0.5), **{f"sound{n}": SOUND for n in range(4)}}
    working, chance = [add_member(assessment, name, "rater") for name in habits], random.Random(0)
    configure(assessment, actor=None, double_code_share=1)
    for response in waiting(assessment, distinct(300)):
        right = chance.choice(CODES)
        for user in chance.sample(working, 2):
            record_rating(response.pk, user=user, code=habits[user.username].code(right, CODES, chance))
    page = as_lead.get(RATERS)
    found = {row.user.username: row.standout.trait for row in page.context["standouts"]}
    assert found == {"careless": "inconsistent", "lenient": "lenient"}
    assert "careless disagrees far more often than others do" in words(page)
    assert "lenient gives more credit than others do" in words(page)


def test_each_rater_has_their_own_side_of_the_figures(as_lead, assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["00", "11", "21", "20"])
    assert {name: row.peers.severity.value for name, row in rows(as_lead).items()} == {
        "rater": 0.75,
        "other_rater": -0.75,
    }
    matrix = as_lead.get(f"{RATERS}{other_rater.pk}/").context["matrices"][0]["peers"]
    assert [[count for count, _ in cells] for _, cells in matrix.rows] == [[1, 0, 1], [0, 1, 1], [0, 0, 0]]


def test_equal_scores_are_shown_as_undefined(as_lead, assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["11"] * 3)
    for path in (RATERS, f"{RATERS}{rater.pk}/"):
        assert "Kappa –" in words(as_lead.get(path))


def test_missing_codes_are_left_out_and_counted(as_lead, assessment, rater, other_rater):
    add_responses(assessment, [(" ", "")])
    double_coded(assessment, rater, other_rater, ["00", "11", "99", "91"])
    page = as_lead.get(RATERS)
    assert (page.context["agreement"].kappa.value, page.context["agreement"].exact.value) == (1, 0.75)
    assert "Without 2 that have a missing code" in words(page)


def test_practice_sets_checks_and_anchors_stay_out_of_live_figures(as_lead, assessment, rater, other_rater):
    known = add_responses(assessment, [(f"old {word}", "2") for word in "abcd"]).responses.all()
    for response, use in zip(known, ("practice", "qualifying", "check", "anchor"), strict=True):
        mark(only(response), use=use, actor=None)
    set_rules(Item.objects.get(), actor=None, required=True, set_size=1, pass_share=0, check_share=1)
    configure(assessment, actor=None, double_code_share=1)
    waiting(assessment, distinct(2))
    code_all(rater, lambda assignment: "1" if assignment.kind == "live" else "0")
    code_all(other_rater, "1")
    assert Assignment.objects.filter(state="coded").exclude(kind="live").count() == 8
    assert exact(as_lead) == (1, 2)
    row = rows(as_lead)["rater"]
    assert (row.pace.codes, row.checks.value, row.checks.n) == (2, 0, 1)


def test_the_threshold_applies_to_the_reliability_sample_alone(as_lead, assessment, rater, other_rater):
    (hard,) = waiting(assessment, ["a late code met a fresh one"])
    record_rating(hard.pk, user=rater, code="0")
    record_rating(hard.pk, user=other_rater, code="2")
    assert exact(as_lead) == (None, 0)


def test_review_does_not_raise_reliability(as_lead, assessment, lead, rater, other_rater):
    settled, returned, _ = double_coded(assessment, rater, other_rater, ["01", "02", "11"])
    adjudicate(settled.pk, user=lead, code="1")
    send_back(only(returned), actor=lead)
    for user in (rater, add_member(assessment, "third", "rater")):
        assert len(code_all(user, "2")) == 1
    assert exact(as_lead) == (pytest.approx(1 / 3), 3)
    assert "lead" not in rows(as_lead)


def test_a_raters_own_correction_counts(as_lead, assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["01"])
    give(Assignment.objects.get(user=rater), "1")
    assert exact(as_lead) == (1, 1)


def test_figures_outlast_the_setting_and_the_rater(as_lead, assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["01", "11"])
    configure(assessment, actor=None, double_code_share=0)
    score(assessment)
    remove_member(member_of(rater), actor=None)
    assert exact(as_lead) == (0.5, 2)
    assert as_lead.get(f"{RATERS}{rater.pk}/").status_code == 200


def test_somebody_from_another_assessment_has_no_page(as_lead, outsider):
    assert as_lead.get(f"{RATERS}{outsider.pk}/").status_code == 404


def test_days_and_filters_divide_the_sample(as_lead, assessment, rater, other_rater):
    (old,) = double_coded(assessment, rater, other_rater, ["01"])
    Rating.objects.update(created_at=F("created_at") - timedelta(days=4))
    double_coded(assessment, rater, other_rater, ["11", "22"], item="q2")
    page, today = as_lead.get(RATERS), timezone.localdate()
    assert [(day.day, day.exact.value) for day in page.context["days"]] == [(today - timedelta(days=4), 0), (today, 1)]
    assert [row.subsample.item.key for row in page.context["subsamples"]] == ["q1", "q2"]
    assert exact(as_lead, days=3) == (1, 2)
    assert exact(as_lead, item=old.subsample.item_id) == exact(as_lead, batch=old.batch_id) == (0, 1)
    assert exact(as_lead, item="x", days="y", language="z")[1] == 3


def test_severity_against_the_machine_comes_from_audits(as_lead, assessment, rater):
    configure(assessment, actor=None, audit_rate=1)
    add_responses(assessment, [("it melts", "1")] * 60)
    waiting(assessment, ["it melts"] * 2)
    give(take(rater), "2", seconds=6)
    give(take(rater), "1", seconds=4000)
    row = rows(as_lead)["rater"]
    assert (row.machine_severity.value, row.machine_agreement.value, row.peers.exact.n) == (0.5, 0.5, 0)
    assert row.pace == (2, 6)


@pytest.mark.parametrize(
    ("agreed", "count", "word"), [(92, 100, "meets"), (90, 100, "doubtful"), (80, 100, "below"), (0, 0, "")]
)
def test_the_threshold_tells_a_shortfall_from_chance(agreed, count, word):
    assert against_threshold(proportion(agreed, count), 0.92) == word


@pytest.mark.long
def test_queries_do_not_grow_with_raters_or_items(as_lead, assessment, django_assert_max_num_queries):
    for number in range(8):
        first, second = (add_member(assessment, f"{side}{number}", "rater") for side in "ab")
        double_coded(assessment, first, second, ["01"], item=f"q{number}")
    with django_assert_max_num_queries(25):
        assert len(rows(as_lead)) == 16
