from dataclasses import replace

import numpy as np
import pytest

from benchmarks.known_truths import NO_FILES, _item, known_models
from scoring.cascade import Cascade, Policy
from scoring.cascade.policies.held_out import Attempt, HeldOut
from scoring.studies.plan.outlook import MadeUpResponses, Outlook
from scoring.studies.plan.projection import DoubleCoding, SubsampleProjection, project
from scoring.studies.plan.study import promises
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.subsample import SubsampleReplay

SINGLY = DoubleCoding()


def faultless(matched, unmatched=0):
    return Outlook("q", "en", "", HeldOut.of([Attempt(0, False)] * matched + [None] * unmatched), matched + unmatched)


def workload(outlooks, count, policy, double=SINGLY, seed=0, certain=False):
    random = np.random.default_rng(seed)
    made = [MadeUpResponses.draw(one, count, 0, random) for one in outlooks]
    made = [replace(one, chances=0 * one.chances) for one in made] if certain else made
    pool = [SubsampleProjection(*pair, policy, double, random) for pair in zip(outlooks, made, strict=True)]
    return project(pool, policy)


def test_a_faultless_history_owes_only_its_double_coding():
    found = workload([faultless(200)], 1000, Policy(audit_rate=0), DoubleCoding(0.1, 0, 3), certain=True)
    assert found == (0, 0, 0, 300, 1000, 900)


def test_from_nothing_it_owes_the_fewest_codes_that_show_the_target_and_no_audit():
    assert workload([replace(faultless(200), inherited=False)], 1000, Policy(), certain=True)[:4] == (69, 0, 0, 0)


def test_people_code_all_that_no_component_accepts():
    found = workload([faultless(0, 100)], 500, Policy())
    assert (sum(found[:4]), found.by_machine) == (500, 0)


def test_the_promise_in_force_is_among_the_rows():
    rows = [(one.target, one.own_target) for one in promises(Policy("paper", target=0.925, floor=0.7))]
    assert {(0.925, 0.7), (0.925, 0.925), (0.95, 0.95), (0.95, 0.9), (0.95, 0)} <= set(rows)
    assert len(rows) == len(set(rows))


def test_it_owes_what_a_replay_of_production_does_on_a_known_truth():
    policy, random, outlooks, replays = Policy(components=("svm",)), np.random.default_rng(0), [], []
    with known_models():
        items = [_item("calibrated", 600, random) for _ in range(12)]
        for question, examples in items:
            held_out = Cascade.fit(question, examples[:300], policy, NO_FILES).floor_test.held_out
            outlooks.append(Outlook("q", "en", "", held_out, 300))
            draws = random.random(600).tolist()
            replays.append(one := SubsampleReplay(question, [e.answer for e in examples], draws, policy, NO_FILES))
            for at, known in enumerate(examples[:300]):
                one.cases[at] = replace(one.cases[at], vote=known.code, imported=True, in_sample=True, movable=False)
            one.votes = 300
        Replay(replays, policy, NO_FILES).run(lambda at, position: items[at][1][position].code)
    planned = np.median([sum(workload(outlooks, 300, policy, seed=seed)[:4]) for seed in range(5)])
    assert planned == pytest.approx(sum(one.votes - 300 for one in replays), rel=0.15)
