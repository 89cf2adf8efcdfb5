from scoring.cascade import Policy
from scoring.cascade.policies.held_out import Attempt, HeldOut
from scoring.cascade.policies.pool import FloorTest, limits, new_limits, promises_to_compare

DEFAULT, SHARED, NO_FLOOR = Policy(), Policy(floor=0.9), Policy(floor=0)


def floor_tests(policy, *samples):
    """Each sample is a size and a number of errors, all at one confidence."""
    held_out = (HeldOut.of([Attempt(10, number < errors) for number in range(size)]) for size, errors in samples)
    return [FloorTest.of(one, policy, first_look=True) for one in held_out]


def automated(policy, *samples, responses=None):
    tests = floor_tests(policy, *samples)
    found = limits(tests, responses or [1] * len(tests), policy)
    return [test.within(limit) is not None for test, limit in zip(tests, found, strict=True)]


def test_items_that_are_too_small_alone_reach_the_target_together():
    assert not any(automated(DEFAULT, *[(100, 3)] * 10))
    assert all(automated(SHARED, *[(100, 3)] * 10))
    assert not any(automated(SHARED, *[(20, 0)] * 10))
    assert all(automated(NO_FLOOR, *[(20, 0)] * 10))


def test_an_item_below_the_floor_stays_with_people_in_a_good_pool():
    assert automated(SHARED, (100, 12), *[(100, 1)] * 9) == [False, *[True] * 9]


def test_items_above_the_floor_stay_with_people_if_together_they_miss_the_target():
    assert not any(automated(SHARED, *[(1000, 70)] * 5))


def test_an_item_without_a_sample_is_never_coded_on_the_others_evidence():
    assert automated(NO_FLOOR, (0, 0), (7, 0), *[(100, 0)] * 5) == [False, False, *[True] * 5]


def test_an_item_weighs_by_the_responses_that_it_has_to_code():
    samples = [(500, 35), *[(500, 5)] * 4]
    assert all(automated(NO_FLOOR, *samples))
    assert not any(automated(NO_FLOOR, *samples, responses=[5000, 100, 100, 100, 100]))


def test_a_newcomer_with_a_few_codes_waits_and_does_not_stop_the_pool():
    assert automated(NO_FLOOR, (8, 1), *[(800, 20)] * 3) == [False, True, True, True]


def test_a_narrow_pass_counts_alone_and_among_good_items_but_not_among_many_that_fail():
    narrow = (70, 0)
    assert automated(DEFAULT, narrow) == [True]
    assert automated(DEFAULT, narrow, *[(70, 1)] * 30)[0]
    assert not automated(DEFAULT, narrow, *[(70, 5)] * 30)[0]


def test_a_limit_changes_when_it_must_or_when_that_pays():
    sample = HeldOut.of([Attempt(10, False)] * 999 + [Attempt(20, False)] + [Attempt(30, True)] * 99)
    good, [bad] = FloorTest.of(sample, DEFAULT, first_look=True), floor_tests(SHARED, (1000, 70))
    assert new_limits([good], [10], [1], DEFAULT) == {}
    assert new_limits([good], [None], [1], DEFAULT).keys() == {0}
    assert new_limits([bad], [10], [1], SHARED) == {0: None}
    faultless = FloorTest.of(HeldOut.of([Attempt(10, False)] * 99), DEFAULT, first_look=True)
    assert new_limits([faultless], [10], [1], DEFAULT) == {0: 500}


def test_the_floors_to_compare_hold_the_one_in_force():
    assert [one.own_target for one in promises_to_compare(Policy(floor=0.85))] == [0.95, 0.9, 0.85, 0]
    assert promises_to_compare(Policy("paper")) == []
