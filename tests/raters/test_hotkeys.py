import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raters.services.queue.hotkeys import hotkeys, needs_enter


@pytest.mark.parametrize("codes", [["0", "1", "9"], ["00", "11", "21", "r"], ["-99", "0", "0.5"]])
def test_short_codes_are_typed_as_they_are(codes):
    assert hotkeys(codes) == {code: code for code in codes}


def test_long_codes_and_the_letters_of_commands_get_spare_keys():
    assert hotkeys(["11", "correct", "F", "A", "a"]) == {"11": "11", "A": "a", "correct": "2", "F": "3", "a": "4"}


def test_only_the_start_of_a_longer_key_needs_enter():
    assert [needs_enter(key, ["1", "11", "2"]) for key in ("1", "11", "2")] == [True, False, False]


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.text("019-.afSß", min_size=1, max_size=4), unique=True, max_size=60))
def test_no_two_codes_share_a_key(codes):
    keys = hotkeys(codes)
    assert len(set(keys.values())) == len(codes)
    assert not any(set(key) & {"f", "s"} for key in keys.values())
