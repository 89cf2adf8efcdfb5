"""Runs the cascade on coded responses, each time without the code that it is asked for."""

from collections.abc import Collection, Mapping

from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.components import Prediction
from scoring.cascade.matching.flm import build_pool, match, normaliser_for, one_vote_a_page
from scoring.cascade.policies.held_out import FLM_ALONE, Attempt, cut_of
from scoring.cascade.policies.training import Training
from scoring.cascade.records import Source

FOLDS = 5


def attempts(
    training: Training, positions: Collection[int], predictions: Mapping[int, Prediction]
) -> dict[int, Attempt]:
    """By position in `training.coded`, for those that FLM matches or that the guard lets the classifier see.

    The normaliser and the guard read the codes too, so they are fitted anew for each fold.
    """
    coded, found = training.coded, {}
    for fold in range(FOLDS):
        training.progress(0.7 + 0.3 * fold / FOLDS, "Testing on held-out responses")
        held = {at for at in positions if at % FOLDS == fold}
        matched = _matched(training, held) if held and Source.FLM in training.policy.components else {}
        for at, code in matched.items():
            found[at] = Attempt(FLM_ALONE, _wrong(training, at, code))
        if rest := [at for at in held if at in predictions and at not in matched]:
            guard = Guard.fit(training.question, [one for at, one in enumerate(training.examples) if at not in held])
            for at, unusual in zip(rest, guard.unusual([coded[at].answer for at in rest]), strict=True):
                if not unusual:
                    found[at] = Attempt(cut_of(predictions[at].confidence), _wrong(training, at, predictions[at].code))
    return found


def _wrong(training: Training, position: int, code: str) -> bool:
    # A page's responses count as easy ones that were taken away, which can only weaken the promise.
    example = training.coded[position]
    return example.page is None and not training.agrees(example.evidence_code, code)


def _matched(training: Training, held: Collection[int]) -> dict[int, str]:
    examples, coded = training.examples, training.coded
    others = [example for at, example in enumerate(examples) if at not in held]
    normaliser = normaliser_for(training.policy, training.question.language, others)
    keys = {answer: normaliser.key(answer) for answer in {example.answer for example in coded}}
    pool = build_pool(one_vote_a_page((keys[one.answer], one.code, one.page) for one in examples))
    matched = {}
    for at in held:
        votes = dict(pool.get(keys[coded[at].answer], {}))
        if at < len(examples):
            votes[examples[at].code] -= 1
        if (verdict := match(votes)) and verdict.code is not None:
            matched[at] = verdict.code
    return matched
