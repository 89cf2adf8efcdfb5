"""Who is singled out in centres where the truth is known."""

import random
from datetime import date

import pytest

from benchmarks.simulated_raters import CARELESS, CODES, LENIENT, SCALES, SOUND, Habit, centre
from scoring.measures.reliability.records import MACHINE, MultipleCoding
from scoring.measures.reliability.standouts import standouts


def named(comparisons):
    return {one.rater: one.trait for one in standouts(comparisons, SCALES)}


def together(habits, count, subsample=0, slips=0.04):
    """Responses that just these raters, by id, coded."""
    chance = random.Random(subsample)
    return [
        MultipleCoding(0, subsample, date(2025, 1, 1), tuple(habits), codes)
        for right in chance.choices(CODES, k=count)
        for codes in [tuple(habit.code(right, CODES, chance, slips) for habit in habits.values())]
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_careless_the_lenient_and_the_severe_are_named_and_their_partners_are_not(seed):
    habits = [CARELESS, LENIENT, Habit(lean=-0.3), *[SOUND] * 7]
    assert named(centre(habits, 600, seed)) == {1: "inconsistent", 2: "lenient", 3: "severe"}


@pytest.mark.parametrize(("size", "coders"), [(3, 2), (12, 2), (6, 3), (5, 5)])
def test_sound_raters_are_rarely_named(size, coders):
    assert sum(bool(named(centre([SOUND] * size, 80, seed, coders))) for seed in range(100)) <= 2


def test_a_hard_item_counts_against_nobody():
    easy = [one for pair in ((1, 2), (2, 3), (1, 3)) for one in together(dict.fromkeys(pair, SOUND), 300, 0, 0.01)]
    hard = [one for pair in ((4, 5), (5, 6), (4, 6)) for one in together(dict.fromkeys(pair, SOUND), 300, 1, 0.25)]
    assert named(easy + hard) == {}


def test_a_certain_but_tiny_difference_is_let_be():
    assert named(centre([Habit(lean=0.04), *[SOUND] * 3], 8000, 0)) == {}


def test_of_two_raters_who_only_meet_each_other_neither_is_blamed():
    (found,) = standouts(together({1: SOUND, 2: LENIENT}, 300), SCALES)
    assert (found.trait, {found.rater, found.partner}) == ("at_odds", {1, 2})


def test_audits_name_a_lenient_rater_and_a_lenient_machine_names_nobody():
    def audits(habit):
        habits = {1: habit, 2: SOUND, 3: SOUND, 4: SOUND}
        return [one for rater in habits for one in together({rater: habits[rater], MACHINE: Habit(lean=0.15)}, 400)]

    assert named(audits(SOUND)) == {}
    assert named(audits(Habit(lean=0.4))) == {1: "lenient"}


def test_perfect_agreement_and_no_data_name_nobody():
    assert named(together({1: SOUND, 2: SOUND}, 50, slips=0)) == named([]) == {}
