"""Whatever raters, leads and coordinators do, and in whatever order, the work can be finished and no code is lost."""

import random
from contextlib import suppress

import pytest

from raters.models import Assignment
from raters.services.qualification import exemplars
from raters.services.queue import coding
from raters.services.queue.upkeep import end_expired_leases
from raters.services.review import rulings
from raters.services.selection import Selection
from scoring.cascade.records import HUMAN_SOURCES
from scoring.errors import OmethiError
from scoring.models import Batch, CascadeVersion, Code, Rating, Response, Subsample
from scoring.services.assessments import switches
from scoring.services.assessments.codes import merge_code
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import send_back
from scoring.services.erasure import erase_person
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_member, add_responses, score
from tests.invariants import assert_consistent
from tests.raters.work import code_all, expire_leases, give, take


@pytest.mark.parametrize("seed", range(3))
def test_the_work_can_always_be_finished(assessment, lead, seed):
    chance = random.Random(seed)
    raters = [add_member(assessment, f"rater{number}", "rater") for number in range(3)]
    policy = chance.choice(["paper", "assured"])
    configure(assessment, actor=None, policy_name=policy, target=0.6, audit_rate=0.2, audit_minimum=2)
    closed = {}

    def deliver():
        add_responses(assessment, [(chance.choice("abcd") * 3, chance.choice(["", "", "1"])) for _ in range(20)])

    def some(rows):
        return chance.choice(list(rows.order_by("pk")) or [None])

    def on(rows, act):
        return lambda: (row := some(rows)) and act(row)

    def hold():
        rater = chance.choice(raters)
        return take(rater, *rater.assignments.filter(state="open"))

    def close(batch):
        close_batch(batch, actor=None)
        closed.update(batch.responses.values_list("pk", "code"))

    def only(response):
        return Response.objects.filter(pk=response.pk)

    assignments, responses, subsamples = Assignment.objects.all(), Response.objects.all(), Subsample.objects.all()
    actions = [
        *[lambda: (one := take(chance.choice(raters))) and give(one, chance.choice("1111102"))] * 10,
        *[hold, lambda: score(assessment)] * 3,
        deliver,
        expire_leases,
        end_expired_leases,
        on(assignments, lambda one: give(one, chance.choice("012"))),
        on(assignments, lambda one: coding.skip(one.pk, user=one.user)),
        on(assignments, lambda one: coding.flag(one.pk, user=one.user, comment=str(chance.random()))),
        on(responses, lambda one: rulings.rule(one, code="2", seen=rulings.last_decision(one), actor=lead)),
        on(responses, lambda one: send_back(only(one), actor=lead)),
        on(responses, lambda one: exclude_history(one.batch.responses.all(), one.draw < 0.5, actor=lead, summary="")),
        on(responses, lambda one: erase_person(assessment, person_id=one.person_id, actor=None)),
        on(responses, lambda one: exemplars.mark(only(one), use=chance.choice(["anchor", "practice"]), actor=lead)),
        on(subsamples, lambda one: switches.set_human_only(one, chance.random() < 0.3, actor=lead)),
        on(subsamples, lambda one: switches.resume(one, actor=None)),
        on(CascadeVersion.objects.all(), lambda one: switches.roll_back(one, actor=None)),
        on(Batch.objects.filter(state="open"), lambda one: chance.random() < 0.3 and close(one)),
        lambda: merge_code(Code.objects.get(value="2"), into=Code.objects.get(value="1"), actor=None),
        lambda: configure(assessment, actor=None, double_code_count=chance.choice([0, 4, 9])),
        lambda: configure(assessment, actor=None, disagreement=chance.choice(["lead", "first"])),
    ]
    deliver()
    for _ in range(90):
        with suppress(OmethiError):
            chance.choice(actions)()
    assert_consistent()

    everything = Selection(assessment)
    for _ in range(4):
        expire_leases()
        for response in rulings.flagged(everything):
            rulings.dismiss_flags(response, actor=lead)
        score(assessment)
        for rater in raters:
            code_all(rater)
        for response in rulings.disagreements(everything):
            rulings.rule(response, code="1", seen=rulings.last_decision(response), actor=lead)
    assert_consistent()
    assert list(responses.open().exclude(reason="").values("pk", "reason", "wanted", "flagged", "codings")) == []
    assert all(closed.get(response.pk, response.code) == response.code for response in responses)
    rated = responses.open().filter(pk__in=Rating.objects.filter(withdrawn_at=None).values("response"))
    assert not rated.exclude(source__in=HUMAN_SOURCES).exists()
    assert not responses.voting().filter(exemplar__use="anchor").exists()
    if Code.objects.filter(retired=True).exists():
        assert not responses.open().filter(code="2").exists()
