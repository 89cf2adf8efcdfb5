import numpy as np

from scoring.cascade.records import Policy
from scoring.cascade.routing.verdicts import audit_standing, falls_short


def paused_share(agreement, audits, target=0.95):
    runs = np.random.default_rng(1).random((1000, audits)) < agreement
    share = np.mean([falls_short(run, target) for run in runs.tolist()])
    print(f"{agreement:.0%} over {audits} audits: {share:.1%} paused")
    return share


def test_a_sound_subsample_is_rarely_paused_however_often_the_audit_is_read():
    assert paused_share(0.95, 2000) <= 0.05
    assert paused_share(0.8, 2000, target=0.8) <= 0.05


def test_a_fall_to_85_percent_is_caught_within_100_audits():
    assert paused_share(0.85, 100) >= 0.8


def test_later_agreement_does_not_undo_a_shortfall():
    assert falls_short([False] * 3 + [True] * 500, 0.95)


def test_a_batch_is_unconfirmed_until_its_own_audits_speak():
    assert audit_standing([], Policy()) == "unconfirmed"
    assert audit_standing([True] * 44, Policy()) == "unconfirmed"
    assert audit_standing([True] * 45, Policy()) == "confirmed"
    assert audit_standing([True, False] * 5, Policy()) == "below"
