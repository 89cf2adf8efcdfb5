"""Trains FLM and the SVM, with their held-out evidence, on many distinct responses and on a tenth of them.

No public item has 22,000 responses, so all of the data set's items are taken as one. Where that is still too few, two
responses with one code are joined into a new one. Embedding comes first, and is not timed.
"""

import random
from pathlib import Path

from benchmarks.files import scratch
from benchmarks.isolation import isolated, seconds_of
from benchmarks.subsamples import parser_for, read_subsamples
from scoring.cascade.cascade import Cascade
from scoring.cascade.records import Answer, Example, Policy, Question
from scoring.cascade.storage.resources import SENTENCE_MODEL, Resources


def distinct_examples(folder: Path, count: int) -> tuple[Question, list[Example]]:
    subsamples = read_subsamples(folder)
    generator = random.Random(0)
    codes = {example.answer.text: example.code for each in subsamples for example in each.train + each.test}
    while len(codes) < count:
        first, second = generator.sample(generator.choice(subsamples).train, 2)
        if first.code == second.code:
            codes[f"{first.answer.text} {second.answer.text}"] = first.code
    scores = {code: score for each in subsamples for code, score in each.question.scores.items()}
    examples = [Example(Answer(text), code) for text, code in generator.sample(list(codes.items()), count)]
    return Question("all", subsamples[0].question.language, scores), examples


def embed(examples: list[Example], resources: Resources) -> float:
    return seconds_of(resources.embed, resources.sentence_model, [example.answer.text for example in examples])


def train(question: Question, examples: list[Example], resources: Resources) -> float:
    policy = Policy(components=("flm", "svm"))
    # A small training first, so that importing libraries does not pad the smaller figure.
    Cascade.fit(question, examples[:100], policy, resources)
    return seconds_of(Cascade.fit, question, examples, policy, resources)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--responses", type=int, default=22_000, help="the larger size")
    parser.add_argument("--model", default=SENTENCE_MODEL, help="the sentence encoder")
    options = parser.parse_args()
    question, examples = distinct_examples(options.data, options.responses)
    tenth = examples[: len(examples) // 10]
    with scratch() as folder:
        resources = Resources(folder, sentence_model=options.model)
        print(f"Embedding: {isolated(embed, examples, resources)}", flush=True)
        small, large = isolated(train, question, tenth, resources), isolated(train, question, examples, resources)
    print(f"{len(tenth)} responses: {small}\n{len(examples)} responses: {large}")
    print(f"{large.seconds / small.seconds:.1f} times the time")


if __name__ == "__main__":
    main()
