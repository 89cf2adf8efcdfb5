"""Knows answers such as "no idea". A classifier has seen few of them, and may give one credit with confidence."""

from collections.abc import Iterable, Mapping

from scoring.cascade.matching.normaliser import words
from scoring.cascade.records import Reason, Source, Verdict

LONGEST = 200
"""In characters. A longer answer is an attempt."""


def form_of(text: str, language: str) -> tuple[str, ...]:
    """Its words and numbers, whatever their case and the marks between them."""
    return tuple(word for word in words(text, language) if any(map(str.isalnum, word)))


def earns_credit(code: str, scores: Mapping[str, float | None]) -> bool:
    score = scores.get(code)
    return score is not None and score > min(known for known in scores.values() if known is not None)


class NonAttempts:
    """One language's list. An answer is on it if it holds nothing but its entries, as in "No idea, sorry!"."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self.language = language
        self.forms = {form_of(text, language) for text in texts}

    def __contains__(self, text: str) -> bool:
        if not self.forms or len(text.strip()) > LONGEST:
            return False
        if not (form := form_of(text, self.language)):
            return form in self.forms
        ends = {0}
        for end in range(1, len(form) + 1):
            if any(form[start:end] in self.forms for start in ends):
                ends.add(end)
        return len(form) in ends

    def without_credit(self, text: str, verdict: Verdict, scores: Mapping[str, float | None]) -> Verdict:
        """The verdict, or a deferral where a classifier would credit a non-attempt. FLM only repeats people."""
        credits = verdict.code is not None and verdict.source != Source.FLM and earns_credit(verdict.code, scores)
        if not (credits and text in self):
            return verdict
        return Verdict(reason=Reason.UNCERTAIN, confidence=0.0, evidence={"non_attempt": True})
