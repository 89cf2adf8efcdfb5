"""How many real responses the guard defers, and how many made-up gaming responses it catches.

It is fitted on each item's `train` rows, or the first few. The gaming responses are generated from a seed.
"""

import random
import string
from collections import Counter

from benchmarks.subsamples import Subsample, parser_for, read_subsamples
from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.languages import base_language
from scoring.cascade.matching.normaliser import words
from scoring.cascade.records import Answer

OTHER_SCRIPT = ("это правильный ответ на вопрос", "यह प्रश्न का सही उत्तर है", "이것이 정답입니다")
EACH = 10


def gaming_responses(subsample: Subsample, generator: random.Random) -> dict[str, list[str]]:
    question = subsample.question
    keywords = _keywords(subsample)
    separator = "" if base_language(question.language) == "zh" else " "

    def random_word() -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=generator.randint(3, 9)))

    return {
        "question": [question.stem] if question.stem else [],
        "keywords": [separator.join(generator.sample(keywords, len(keywords))) for _ in range(EACH)],
        "repeated": [separator.join(keywords[:size] * 4) for size in (1, 2, 3)],
        "gibberish": [" ".join(random_word() for _ in range(generator.randint(2, 6))) for _ in range(EACH)],
        "script": list(OTHER_SCRIPT),
    }


def _keywords(subsample: Subsample) -> list[str]:
    """The twelve longer words that most set the best responses apart."""
    scores = subsample.question.scores
    best = max(scores[example.code] or 0 for example in subsample.train)
    lead: Counter[str] = Counter()
    for example in subsample.train:
        for word in dict.fromkeys(words(example.answer.text, subsample.question.language)):
            if len(word.encode()) > 3 and word.isalpha():
                lead[word] += 3 if scores[example.code] == best else -1
    return [word for word, _ in lead.most_common(12)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--history", type=int, help="fit on only this many coded responses an item")
    options = parser.parse_args()
    generator = random.Random(0)
    tried: Counter[str] = Counter()
    deferred: Counter[str] = Counter()
    for subsample in read_subsamples(options.data):
        if not subsample.train:
            continue
        history = generator.sample(subsample.train, len(subsample.train))[: options.history]
        guard = Guard.fit(subsample.question, history)
        real = [example.answer.text for example in subsample.test]
        for kind, texts in {"real": real, **gaming_responses(subsample, generator)}.items():
            tried[kind] += len(texts)
            deferred[kind] += sum(map(bool, guard.unusual([Answer(text) for text in texts])))
    shares = (f"{kind} {deferred[kind] / count:.1%} of {count}" for kind, count in tried.items() if count)
    print("Deferred:", ", ".join(shares))


if __name__ == "__main__":
    main()
