import json
import re
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.cascade.matching.lexicon import known_languages, lexicon
from scoring.cascade.matching.normaliser import NORMALISER_VERSION, Normaliser, Step, words
from scoring.cascade.records import Answer
from scoring.errors import OmethiError

ENGLISH = Normaliser.default("en")
seeded = settings(derandomize=True, max_examples=200, deadline=None)
languages = st.sampled_from(["en", "de", "pt", "fi", "tr", "ar", "he", "kk", "ko", "zh", "th", "el", "xyz"])
steps = st.sets(st.sampled_from(Step)).map(tuple)
texts = st.text(st.characters(), max_size=30) | st.text("aAbB the n't 12.,-(/)!:水不ไม่é\u0301 \n", max_size=30)
nouns = st.lists(st.sampled_from(["heat", "light", "plants", "the", "water", "grows", "of"]), max_size=5)


@pytest.mark.parametrize(
    ("step", "one", "other"),
    [
        (Step.WHITE_SPACE, "hot water", " hot  water"),
        (Step.PUNCTUATION, "hot water", "hot, water!"),
        (Step.CASE, "hot water", "Hot water"),
        (Step.DIACRITICS, "naive", "naïve"),
        (Step.STEM, "plant", "plants"),
        (Step.STOP_WORDS, "the plant", "plant"),
        (Step.BAG_OF_WORDS, "heat light", "light heat"),
    ],
)
def test_each_step_and_no_other_joins_its_kind_of_variant(step, one, other):
    alone = replace(ENGLISH, steps=(step,))
    without = replace(ENGLISH, steps=tuple(kept for kept in Step if kept is not step))
    assert alone.normalise(one) == alone.normalise(other)
    assert without.normalise(one) != without.normalise(other)


def test_the_same_text_after_another_selection_has_another_key():
    assert ENGLISH.key(Answer("It is cheap.", "Sam")) == ENGLISH.key(Answer("cheap", " sam"))
    assert len({ENGLISH.key(Answer("cheap", context)) for context in ("", "Sam", "Ann", "-1", "1")}) == 5


def test_no_stop_list_removes_what_decides_an_answer():
    text = "not 5 kg more than two B left"
    assert replace(ENGLISH, stop_words=frozenset(text.lower().split())).normalise(text) == text.lower()


@pytest.mark.parametrize("language", sorted(known_languages()))
def test_no_stock_stop_word_is_decisive(language):
    known = lexicon(language)
    assert [word for word in known.stop_words if word in known.decisive or word in known.changes] == []


def test_a_normaliser_survives_json():
    normaliser = Normaliser("pt-BR", (Step.CASE, Step.STOP_WORDS), frozenset({"tipo", "né"}))
    assert Normaliser.from_json(json.loads(json.dumps(normaliser.to_json()))) == normaliser


def test_stored_keys_hold_for_as_long_as_the_version_does():
    key = ENGLISH.key(Answer("The plants don't need 5 kg.", "Sam"))
    assert (NORMALISER_VERSION, key) == (2, "7c13d0b5961c11e398206020")


def test_a_damaged_normaliser_says_what_to_do():
    with pytest.raises(OmethiError, match="Train the subsample again"):
        Normaliser.from_json({"language": "en", "steps": ["guess"], "stop_words": []})


def test_words_keep_order_signs_and_single_characters():
    assert words("The plants don't need -5 g.", "en") == ["the", "plants", "do", "not", "need", "-", "5", "g"]
    assert words("水会蒸发。", "zh") == ["水", "会", "蒸发"]
    assert words("𠮷水😀", "ja") == ["𠮷", "水", "😀"]


@seeded
@given(texts, languages, steps)
def test_any_text_has_a_short_key_that_ignores_unicode_composition(text, language, steps):
    normaliser = replace(Normaliser.default(language), steps=steps)
    keys = {normaliser.key(Answer(unicodedata.normalize(form, text))) for form in ("NFC", "NFD")}
    assert [len(key) for key in keys] == [24]


@seeded
@given(st.text("0123456789 .,-+/()abc", max_size=20), languages, steps)
def test_digits_survive_in_their_order(text, language, steps):
    normal = replace(Normaliser.default(language), steps=steps).normalise(text)
    assert re.findall("[0-9]+", normal) == re.findall("[0-9]+", text)


@seeded
@given(nouns, nouns, st.sampled_from(["not", "never", "no", "less", "two", "7", "B", "down", "-3"]), steps)
def test_adding_a_decisive_word_makes_another_answer(before, after, word, steps):
    normalise = replace(ENGLISH, steps=steps).normalise
    assert normalise(" ".join([*before, word, *after])) != normalise(" ".join([*before, *after]))


@seeded
@given(nouns, st.randoms(use_true_random=False))
def test_plain_words_match_in_any_order_case_and_spacing(some, random):
    original = ["salt", *some]
    variant = [random.choice([str.upper, str.title])(word) for word in random.sample(original, len(original))]
    assert ENGLISH.normalise(" ".join(original)) == ENGLISH.normalise(" " + ",  ".join(variant) + ".")


@pytest.mark.parametrize("unit", ["a", "a.", " ", "(", "1,", "水", "e\u0301", "ab'", "x₂"])
def test_a_very_long_text_is_read_to_its_end(unit):
    text = unit * 20_000
    assert ENGLISH.key(Answer(f"{text} 1")) != ENGLISH.key(Answer(f"{text} 2"))
