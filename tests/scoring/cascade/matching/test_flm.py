from fractions import Fraction
from itertools import permutations
from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.cascade.matching.flm import build_pool, match, normaliser_for, tailor
from scoring.cascade.matching.normaliser import Normaliser, Step
from scoring.cascade.records import Answer, Example, Policy, Source


def history(*rows):
    return [Example(Answer(text), code) for text, code, times in rows for _ in range(times)]


def coded(normaliser, examples, text):
    pool = build_pool((normaliser.key(example.answer), example.code) for example in examples)
    verdict = match(pool.get(normaliser.key(Answer(text)), {}))
    return verdict and verdict.code


def test_eligibility_is_the_papers_formula_at_every_size():
    for matches in range(1, 200):
        for agreeing in range(matches // 2 + 1, matches + 1):
            expected = matches >= 3 and agreeing >= max(ceil(Fraction(92, 100) * matches), matches - 5)
            assert (match({"1": agreeing, "0": matches - agreeing}) is not None) == expected


def test_a_match_names_its_code_and_evidence():
    verdict = match({"0": 1, "21": 24})
    assert (verdict.code, verdict.source, verdict.confidence) == ("21", Source.FLM, 0.96)
    assert verdict.evidence == {"flm": {"matches": 25, "agreeing": 24}}
    assert match({}) is None


def test_a_pool_counts_codes_by_key():
    assert build_pool([("k", "1"), ("k", "0"), ("k", "1"), ("j", "0")]) == {"k": {"1": 2, "0": 1}, "j": {"0": 1}}


@pytest.mark.parametrize("examples", [[], history(("the plant", "1", 5), ("rock", "0", 5))])
def test_a_history_that_shows_nothing_leaves_the_default(examples):
    assert tailor("en", examples) == Normaliser.default("en")


@pytest.mark.parametrize(
    ("step", "right", "wrong"),
    [
        (Step.WHITE_SPACE, "pass word", "pass  word"),
        (Step.PUNCTUATION, "ann.lee", "ann lee"),
        (Step.CASE, "Polish", "polish"),
        (Step.DIACRITICS, "rosé wine", "rosè wine"),
        (Step.STEM, "melted", "melting"),
        (Step.STOP_WORDS, "the times", "times"),
        (Step.BAG_OF_WORDS, "cat chases dog", "dog chases cat"),
    ],
)
def test_a_step_that_mixes_codes_is_dropped_and_the_others_stay(step, right, wrong):
    examples = history((right, "1", 4), (wrong, "0", 4))
    normaliser = tailor("en", examples)
    assert set(Step) - set(normaliser.steps) == {step}
    assert (coded(normaliser, examples, right), coded(normaliser, examples, wrong)) == ("1", "0")


def test_a_stock_word_that_decides_the_code_is_restored():
    rows = [(f"{opening} {noun}", "1", 1) for noun in ("sun", "moon", "star") for opening in ("", "it is", "because")]
    examples = history(*rows, ("the times", "1", 3), ("times", "0", 3))
    normaliser = tailor("en", examples)
    assert Normaliser.default("en").stop_words - normaliser.stop_words == {"the"}
    assert [coded(normaliser, examples, text) for text in ("the times", "times", "of sun")] == ["1", "0", "1"]


def test_stock_words_come_back_one_by_one_when_the_whole_list_does_harm():
    examples = history(("the times", "1", 5), ("times", "0", 5), ("sun", "1", 2), ("because sun", "1", 1))
    assert tailor("en", examples).stop_words == {"because"}


@pytest.mark.parametrize("language", ["en", "xyz"])
def test_a_word_that_makes_no_difference_is_added(language):
    examples = history(("lava", "1", 2), ("maybe lava", "1", 1), ("snow", "0", 2), ("maybe snow", "0", 1))
    assert coded(tailor(language, examples), examples, "snow maybe") == "0"


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([("lava", "1", 2), ("hot lava", "1", 1)], id="one witness"),
        pytest.param([("lava", "1", 2), ("hot lava", "1", 2), ("ice", "0", 1), ("hot ice", "1", 1)], id="a conflict"),
        pytest.param([("lava", "1", 2), ("hot lava", "1", 2), ("hot", "1", 2)], id="an answer by itself"),
    ],
)
def test_a_word_is_not_added_on_weak_evidence(rows):
    assert "hot" not in tailor("en", history(*rows)).stop_words


@pytest.mark.parametrize(
    ("language", "word"),
    [("en", "not"), ("en", "more"), ("en", "B"), ("en", "3"), ("de", "kein"), ("kk", "емес"), ("sw", "bila")],
)
def test_no_history_makes_a_decisive_word_a_stop_word(language, word):
    examples = history(*[(text, "1", 2) for noun in ("lava", "magma", "gas") for text in (noun, f"{noun} {word}")])
    assert tailor(language, examples) == Normaliser.default(language)


def test_contexts_divide_the_groups_that_tailoring_counts():
    examples = [Example(Answer("Cheap", "Sam"), "1"), Example(Answer("cheap", "Ann"), "0")] * 3
    assert Step.CASE in tailor("en", examples).steps


@pytest.mark.parametrize(
    ("language", "known", "other"),
    [
        ("en", "The fox eats the rabbit", "The rabbit eats the fox"),
        ("en", "it is hot", "it was hot"),
        ("en", "universe", "university"),
        ("pt", "a casa", "a caso"),
        ("pt", "avó", "avô"),
    ],
)
def test_cautious_tailoring_joins_no_meanings_on_a_tie(language, known, other):
    examples = history((known, "1", 30), ("zzz", "0", 30))
    normaliser = tailor(language, examples, cautious=True)
    assert coded(normaliser, examples, other) is None
    assert coded(normaliser, examples, f" {known.upper()}!") == "1"


LISTS = [(f"{a} {b}", "1", 2) for pair in ("heat light", "salt sand", "oil gas") for a, b in permutations(pair.split())]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        pytest.param(LISTS, True, id="three reorderings agree"),
        pytest.param([(text, code, 50) for text, code, _ in LISTS[:2]], False, id="one, however often"),
        pytest.param([*LISTS, ("fox eats hen", "1", 1), ("hen eats fox", "0", 1)], False, id="one does not agree"),
    ],
)
def test_cautious_tailoring_ignores_word_order_where_the_codes_do(rows, kept):
    assert (Step.BAG_OF_WORDS in tailor("en", history(*rows), cautious=True).steps) == kept


def test_beside_the_svm_the_assured_policy_matches_by_spelling_alone():
    examples = history(*LISTS, ("lava", "1", 2), ("the lava", "1", 2))
    assert normaliser_for(Policy(), "en", examples) == Normaliser("en", tuple(Step)[:3], frozenset())
    alone = normaliser_for(Policy(components=(Source.FLM,)), "en", examples)
    assert (Step.BAG_OF_WORDS in alone.steps, alone.stop_words) == (True, {"the"})


def test_cautious_tailoring_needs_evidence_for_each_stop_word():
    examples = history(("lava", "1", 2), ("the lava", "1", 2), ("it is hot", "0", 3))
    assert tailor("en", examples, cautious=True).stop_words == {"the"}


vocabulary = st.sampled_from(["the", "Lava", "lava", "rocks", "rock", "hot", "not", "5", "maybe", "?"])
rows = st.tuples(st.lists(vocabulary, min_size=1, max_size=3).map(" ".join), st.sampled_from("0111"), st.integers(1, 4))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(rows, max_size=30))
def test_tailoring_ignores_order_and_covers_at_least_what_exact_matching_does(rows):
    examples = history(*rows)
    tailored = tailor("en", examples)

    def covered(normaliser):
        pool = build_pool((normaliser.key(example.answer), example.code) for example in examples)
        return sum(sum(votes.values()) for votes in pool.values() if match(votes))

    assert tailor("en", examples[::-1]) == tailored
    assert covered(tailored) >= covered(Normaliser("en", (), frozenset()))
