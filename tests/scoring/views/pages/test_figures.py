import random
from collections import Counter
from dataclasses import astuple
from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.measures import mean_shift, proportion
from scoring.models import Audit, Rating, Response, Subsample
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.figures.audit import AuditCell, audit_cells, summarise
from scoring.services.figures.fairness import comparisons
from scoring.services.figures.humans import human_agreement
from scoring.services.figures.overview import overview
from tests.builders import add_responses, score


def cells(differences, weight=1.0):
    return [AuditCell(1, 1, "en", "flm", not gap, gap, count, weight) for gap, count in Counter(differences).items()]


@pytest.mark.parametrize("seed", range(5))
def test_equally_weighted_audits_give_the_plain_measures(seed):
    rng = random.Random(seed)
    human = [rng.randrange(3) for _ in range(40)]
    machine = [code if rng.random() < 0.8 else rng.randrange(3) for code in human]
    differences = [m - h for m, h in zip(machine, human, strict=True)]
    figures = summarise(cells(differences, weight=20))
    assert astuple(figures.agreement) == pytest.approx(astuple(proportion(differences.count(0), 40)))
    assert astuple(figures.shift) == pytest.approx(astuple(mean_shift(human, machine)))


def test_pooled_intervals_cover_the_truth_under_unequal_audit_rates():
    rng, truth = random.Random(0), (2000 * 0.97 + 50 * 0.6) / 2050
    covered = Counter()
    for _ in range(400):
        large, small = ([int(rng.random() > right) for _ in range(n)] for right, n in ((0.97, 100), (0.6, 25)))
        figures = summarise(cells(large, weight=20) + cells(small, weight=2))
        covered["agreement"] += figures.agreement.low <= truth <= figures.agreement.high
        covered["shift"] += figures.shift.low <= 1 - truth <= figures.shift.high
    assert min(covered.values()) >= 0.94 * 400


@pytest.mark.matching_only
def test_an_audit_counts_for_the_machine_codes_that_it_stands_for(assessment, history, rater):
    configure(assessment, actor=None, audit_rate=0.001, audit_minimum=2, target=0.5, assurance=0.5)
    large, small = (
        add_responses(assessment, [(text, "")] * n) for text, n in (("it evaporates", 18), ("it is wet", 2))
    )
    score(assessment)
    for audit in Audit.objects.all():
        record_rating(audit.response_id, user=rater, code="2" if audit.batch == large else "0")
    figures = summarise(audit_cells(assessment))
    assert (figures.agreement.n, figures.agreement.value, figures.shift.value) == pytest.approx((4, 0.9, 0.1))
    assert summarise(audit_cells(assessment, batch=small)).agreement.value == 0


def test_figures_are_undefined_until_they_are_measured(assessment, delivery):
    figures = overview(assessment)
    assert (figures.seconds_saved, figures.measured.forecast.end, figures.measured.audit.agreement.value) == (None,) * 3


@pytest.mark.matching_only
def test_time_saved_and_the_finish_follow_the_raters_pace(assessment, history, rater):
    batch = add_responses(assessment, [("it evaporates", "")] * 30 + [(f"answer {n}", "") for n in range(32)])
    score(assessment)
    for response, seconds in zip(batch.responses.filter(code=""), [8, 12, 10, 10, 10, 10, 4000], strict=False):
        record_rating(response.pk, user=rater, code="0", seconds=seconds)
    Rating.objects.filter(user=rater).update(created_at=timezone.now() - timedelta(hours=12))
    today = timezone.localdate()
    Subsample.objects.update(deadline=today + timedelta(days=2))
    figures = overview(assessment)
    assert (figures.measured.pace, figures.seconds_saved, figures.seconds_left) == pytest.approx((10, 300, 250))
    # Seven codes in one working day, and 25 left.
    assert figures.measured.forecast.end == today + timedelta(days=3)
    assert "late" in [notice.kind for notice in figures.notices()]


@pytest.mark.matching_only
def test_small_groups_are_folded_together_and_cannot_be_worked_out(assessment, history):
    sizes = {"north": 30, "south": 12, "island": 3}
    for region, size in sizes.items():
        batch = add_responses(assessment, [("it evaporates" if n % 2 else f"no {n}", "") for n in range(size)])
        batch.responses.update(subgroups={"region": region})
    score(assessment)
    _, regions = comparisons(assessment)
    assert [(group.name, group.machine_share.value, group.audit) for group in regions.groups] == [
        ("north", 0.5, None),
        ("", 7 / 15, None),
    ]
    assert (regions.folded, regions.suppressed) == (2, 0)


def test_many_responses_of_one_student_are_still_a_small_cell(assessment):
    add_responses(assessment, [(f"answer {n}", "") for n in range(20)]).responses.update(person_id="one")
    assert comparisons(assessment)[0].groups == []
    for response in Response.objects.all():
        Response.objects.filter(pk=response.pk).update(subgroups={"school": "A", "position": response.text})
    assert [comparison.groups for comparison in comparisons(assessment)] == [[], [], []]


def test_humans_agreement_compares_two_raters_and_not_their_resolution(
    assessment, history, delivery, rater, other_rater
):
    resolved, paired = history.responses.filter(code="2")[:2]
    Rating.objects.create(response=resolved, purpose="reliability", code="1")
    Rating.objects.create(response=resolved, purpose="second", code="2")
    Rating.objects.create(response=paired, purpose="second", code="2")
    # These two meet outside the reliability sample, so they do not count.
    for user in (rater, other_rater):
        record_rating(delivery.responses.get(text="no idea").pk, user=user, code="0")
    assert human_agreement(assessment) == proportion(1, 2)
