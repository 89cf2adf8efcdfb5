from dataclasses import replace

import numpy as np

from scoring.cascade import Answer, Cascade, Example, Policy, Question, Resources
from scoring.cascade.grouping.pages import next_page, similarities
from scoring.cascade.matching.flm import build_pool, one_vote_a_page


def test_meaning_brings_together_what_spelling_does_not():
    random = np.random.default_rng(0)
    answers = [Answer("".join(random.choice(list("abcdefgh"), 12))) for _ in range(16)]
    vectors = np.eye(2)[np.arange(16) % 2]
    assert len({at % 2 for at in next_page(similarities(answers, "en", vectors), [None] * 16)}) == 1
    assert len({at % 2 for at in next_page(similarities(answers, "en", vectors[:, :0]), [None] * 16)}) == 2


def test_codes_regroup_the_responses():
    """Four kinds of four answers, of which the codes join two that have nothing else in common."""
    kinds = np.array([0, 1, 2, 3, *np.arange(16) % 4])
    similar = 0.9 * (kinds[:, None] == kinds) + 0.1 * np.eye(20)
    for codes, together in (("1102", {0, 1}), ("0211", {2, 3})):
        assert set(kinds[next_page(similar, [*codes, *[None] * 16])]) == together


def test_a_page_is_one_vote_in_each_group():
    votes = [("a", "1", 7)] * 5 + [("b", "1", 7), ("a", "0", 7), ("a", "1", 8), ("a", "1", None), ("a", "1", None)]
    assert build_pool(one_vote_a_page(votes)) == {"a": {"1": 4, "0": 1}, "b": {"1": 1}}


def test_page_mates_vouch_for_nobody_in_the_held_out_evidence(tmp_path):
    question, policy = Question("q", "en", {"0": 0, "1": 1}), Policy(components=("flm",), target=0.9)
    sample = [Example(Answer(f"answer {number}"), "1", id=number) for number in range(60)]
    copies = [replace(one, representative=False, id=100 + 3 * one.id + copy) for one in sample for copy in range(3)]
    paged = [replace(one, page=1 + at // 3) for at, one in enumerate(copies)]
    fitted = [Cascade.fit(question, sample + more, policy, Resources(tmp_path)) for more in (copies, paged)]
    assert [cascade.evidence.automated for cascade in fitted] == [True, False]
