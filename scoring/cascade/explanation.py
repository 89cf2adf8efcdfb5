"""Says why a response was coded or deferred. Light enough for the web process."""

from collections.abc import Sequence
from heapq import nlargest

from scoring.cascade.matching.trigrams import trigrams
from scoring.cascade.records import Answer, Example, Json, Source

NAMES: dict[str, str] = {
    Source.FLM: "FLM",
    Source.TRANSFORMER: "The transformer",
    Source.SVM: "The SVM",
    Source.REFERENCE: "The reference component",
}


def explain(evidence: Json) -> list[str]:
    """One sentence for each component that looked at the response, from a verdict's evidence."""
    sentences = []
    if group := evidence.get(Source.FLM):
        sentences.append(
            f"FLM found {group['matches']} human-coded responses that read the same, "
            f"{group['agreeing']} of them with this code."
        )
    if evidence.get("non_attempt"):
        sentences.append("It is on the list of non-attempts, so the credit that a classifier gave it does not count.")
    if why := evidence.get("guard"):
        sentences.append(f"No classifier was asked. {why}")
    for source in (Source.TRANSFORMER, Source.SVM, Source.REFERENCE):
        if found := evidence.get(source):
            sentences.append(_classifier_sentence(NAMES[source], found))
    return sentences


def _classifier_sentence(name: str, found: Json) -> str:
    confidence, threshold = found["confidence"], found["threshold"]
    guess = f"{name} gave code {found['code']} a confidence of {confidence:.3f}"
    if threshold is None:
        return f"{guess}, but has not shown that it may code this item."
    if confidence >= threshold:
        return f"{guess}, which reaches its threshold of {threshold:.3f}."
    return f"{guess}, below its threshold of {threshold:.3f}, and passed."


def neighbours(answer: Answer, examples: Sequence[Example], count: int = 3) -> list[tuple[Example, float]]:
    """The coded responses that share most character trigrams with an answer, each with its Dice similarity."""
    own = trigrams(answer.text)
    others = ((example, trigrams(example.answer.text)) for example in examples)
    alike = ((example, 2 * len(own & other) / (len(own) + len(other))) for example, other in others if own & other)
    return nlargest(count, alike, key=lambda pair: pair[1])
