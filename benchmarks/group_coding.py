"""Key presses for each response when every item is coded by groups, with the data set's codes as the coder.

A page costs one press for its commonest code, and each exception one more, or two where the item has more than three
scored codes. This counts presses, not time: the coder still reads every response.
No machine code and no sample is counted.
"""

from collections import Counter

import numpy as np

from benchmarks.files import scratch
from benchmarks.subsamples import Subsample, parser_for, read_subsamples
from scoring.cascade.grouping.pages import PAGE_SIZE, next_page, similarities
from scoring.cascade.storage.resources import Resources

CODES_WITH_OWN_KEYS = 3


def presses(page: list[str], codes: int) -> int:
    exceptions = len(page) - max(Counter(page).values())
    return 1 + exceptions * (1 if codes <= CODES_WITH_OWN_KEYS else 2)


def measure(subsample: Subsample, resources: Resources) -> dict[str, int]:
    examples, language = subsample.train + subsample.test, subsample.question.language
    answers, truth = [one.answer for one in examples], [one.code for one in examples]
    vectors = resources.embed(resources.sentence_model, [answer.text for answer in answers])
    drawn = np.random.default_rng(0).permutation(len(truth)).tolist()
    dealt = {"random pages": [drawn[start : start + PAGE_SIZE] for start in range(0, len(drawn), PAGE_SIZE)]}
    for name, columns in (("by wording alone", vectors[:, :0]), ("by meaning and wording", vectors)):
        similar, dealt[name] = similarities(answers, language, columns), []
        given: list[str | None] = [None] * len(truth)
        while page := next_page(similar, given):
            dealt[name].append(page)
            for at in page:
                given[at] = truth[at]
    codes = sum(score is not None for score in subsample.question.scores.values())
    return {name: sum(presses([truth[at] for at in page], codes) for page in pages) for name, pages in dealt.items()}


def main() -> None:
    subsamples = read_subsamples(parser_for(__doc__).parse_args().data)
    total: Counter[str] = Counter()
    with scratch() as folder:
        for subsample in subsamples:
            total.update(measure(subsample, Resources(folder)))
    responses = sum(len(one.train) + len(one.test) for one in subsamples)
    print(f"{len(subsamples)} items, {responses:,} responses")
    for name, count in total.items():
        print(f"{name}: {count / responses:.3f} presses a response")


if __name__ == "__main__":
    main()
