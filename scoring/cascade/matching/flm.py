"""Fuzzy Lexical Matching: copies the code that people gave to answers with the same normal form."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from scoring.cascade.matching.groups import Coverage, coverage_of, gathered, is_eligible, joins_agree
from scoring.cascade.matching.normaliser import Normaliser, Step, normalise_context
from scoring.cascade.matching.stop_list import CodedAnswer, tailor_stop_words
from scoring.cascade.records import Example, Policy, Source, Verdict

Pool: TypeAlias = Mapping[str, Mapping[str, int]]
"""For each match key, how many responses people gave each code."""

MAY_JOIN_MEANINGS = (Step.DIACRITICS, Step.STEM, Step.STOP_WORDS, Step.BAG_OF_WORDS)


def build_pool(pairs: Iterable[tuple[str, str]]) -> Pool:
    """Counts (match key, code) pairs."""
    pool: dict[str, dict[str, int]] = {}
    for key, code in pairs:
        votes = pool.setdefault(key, {})
        votes[code] = votes.get(code, 0) + 1
    return pool


def one_vote_a_page(votes: Iterable[tuple[str, str, int | None]]) -> Iterator[tuple[str, str]]:
    """The pairs for `build_pool` from (match key, code, page): a decision on many responses counts once in a group."""
    counted = set()
    for key, code, page in votes:
        if page is None or (key, code, page) not in counted:
            counted.add((key, code, page))
            yield key, code


def match(votes: Mapping[str, int]) -> Verdict | None:
    """The dominant code of a group, if the group is large and uniform enough."""
    matches, agreeing = sum(votes.values()), max(votes.values(), default=0)
    if not is_eligible(matches, agreeing):
        return None
    return Verdict(
        code=max(votes, key=votes.__getitem__),
        source=Source.FLM,
        confidence=agreeing / matches,
        evidence={"flm": {"matches": matches, "agreeing": agreeing}},
    )


def normaliser_for(policy: Policy, language: str, examples: Iterable[Example]) -> Normaliser:
    """FLM's errors count first against a promise. So where the SVM can weigh a looser likeness, it is left to that."""
    assured = policy.name == "assured"
    return tailor(language, examples, cautious=assured, spelling_only=assured and Source.SVM in policy.components)


def tailor(
    language: str, examples: Iterable[Example], *, cautious: bool = False, spelling_only: bool = False
) -> Normaliser:
    """The steps and stop words that put most of the examples into eligible groups.

    The paper keeps whatever does no harm to the examples. With `cautious`, a step or a stop word that can join
    different meanings is used only if the examples show that it makes no difference to the code. With
    `spelling_only`, none is.
    """
    # Responses were put on one page for being alike, so their sharing a code does not show that a step is safe.
    singly = Counter((e.answer.context, e.answer.text, e.code) for e in examples if e.page is None)
    counted = gathered(((context, text), {code: count}) for (context, text, code), count in singly.items())
    rows = [(normalise_context(context), text, votes) for (context, text), votes in counted.items()]

    def covered(normaliser: Normaliser) -> Coverage:
        groups = gathered(((context, normaliser.normalise(text)), votes) for context, text, votes in rows)
        return coverage_of(groups.values())

    def borne_out(before: Normaliser, after: Normaliser) -> bool:
        return joins_agree(
            ((context, before.normalise(text)), (context, after.normalise(text)), votes)
            for context, text, votes in rows
        )

    stock = frozenset() if cautious else Normaliser.default(language).stop_words
    chosen = Normaliser(language, (), stock)
    best = covered(chosen)
    for step in Step:
        candidate = replace(chosen, steps=(*chosen.steps, step))
        if cautious and step in MAY_JOIN_MEANINGS and (spelling_only or not borne_out(chosen, candidate)):
            continue
        if (found := covered(candidate)).matched >= best.matched:
            chosen, best = candidate, found
    if Step.STOP_WORDS not in chosen.steps:
        chosen = replace(chosen, stop_words=frozenset())
    if spelling_only:
        return chosen

    entries = [CodedAnswer(context, text, chosen.terms(text), votes) for context, text, votes in rows]
    stop_words = tailor_stop_words(entries, chosen.stop_words, stock)
    if stop_words == chosen.stop_words:
        return chosen
    steps = tuple(step for step in Step if step in chosen.steps or step is Step.STOP_WORDS)
    tailored = Normaliser(language, steps, stop_words)
    return tailored if covered(tailored) > best else chosen
