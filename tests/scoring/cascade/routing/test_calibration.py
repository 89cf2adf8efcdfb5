from dataclasses import replace

from scoring.cascade.records import Answer, Case
from scoring.cascade.routing.calibration import draw_calibration, examples_of, representative


def batch(size, number=1, **fields):
    """Ids run in draw order."""
    return [Case(1000 * number + at, number, at / size, "", **fields) for at in range(size)]


def coded(cases, positions):
    return [replace(case, vote="1") if at in positions else case for at, case in enumerate(cases)]


def test_a_response_joins_by_its_draw_even_if_people_have_coded_it():
    assert draw_calibration(coded(batch(10), {1, 8}), 3) == {1000, 1001, 1002}


def test_history_counts_towards_the_size_and_a_closed_batch_is_not_drawn():
    history = batch(4, 1, imported=True, in_sample=True, vote="1")
    assert draw_calibration(history + batch(5, 2, closed=True) + batch(5, 3), 6) == {3000, 3001}
    assert draw_calibration(history + batch(5, 3), 4) == set()


def test_a_vote_ahead_of_the_raters_is_not_yet_representative():
    assert representative(coded(batch(50, in_sample=True), {0, 1, 2, 30})) == {1000, 1001, 1002}


def test_one_flagged_response_does_not_hold_up_the_sample():
    assert len(representative(coded(batch(100, in_sample=True), set(range(100)) - {5}))) == 99


def test_history_that_is_no_random_sample_only_trains():
    assert representative(batch(5, imported=True, vote="1")) == set()


def test_examples_say_how_they_came_to_be_coded():
    cases = [
        Case(1, 1, 0.1, "", "1", in_sample=True),
        Case(2, 1, 0.5, "", "1"),
        Case(3, 1, 0.6, "", "1", audited=True),
        Case(4, 1, 0.7, ""),
    ]
    found = examples_of(cases, dict.fromkeys(range(5), Answer("sun")))
    assert [(e.id, e.representative, e.picked) for e in found] == [
        (1, True, False),
        (2, False, True),
        (3, False, False),
    ]
