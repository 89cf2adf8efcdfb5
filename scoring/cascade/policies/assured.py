"""The `assured` policy: code as much as possible while a lower bound on agreement clears the coordinator's target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from scoring.cascade.components import Prediction
from scoring.cascade.evidence import ComponentNote, Evidence
from scoring.cascade.policies import promise as rule
from scoring.cascade.policies.candidates import Candidate, candidates
from scoring.cascade.policies.diagnostics import curve, with_disagreements
from scoring.cascade.policies.incumbent import grounds_of
from scoring.cascade.policies.looks import Looks, with_reserve
from scoring.cascade.policies.promise import Promise, Trial
from scoring.cascade.policies.rehearsal import Rehearsal
from scoring.cascade.policies.threshold import MATCHED
from scoring.cascade.policies.training import Plan, Training
from scoring.cascade.records import COMPONENTS, Policy, Source
from scoring.cascade.stages import Stage, blend


@dataclass(frozen=True)
class Tested:
    """The whole cascade's held-out results with one candidate after FLM."""

    candidate: Candidate
    sample: Mapping[int, Trial]
    """By the id of the example, or its position if it has none."""
    picked: Sequence[Trial]


def plan(training: Training) -> Plan:
    examples, waiting = [*training.examples, *training.untrained], training.waiting
    sample = {at if e.id is None else e.id: at for at, e in enumerate(examples) if e.representative}
    picked = [at for at, example in enumerate(examples) if example.picked]
    policy = with_reserve(training.policy, len(sample), len(picked) + waiting)
    looks = Looks.from_json(training.looks).on(sample, waiting, policy)
    default, challengers, absent = candidates(training)
    rehearsed = [*sample.values(), *picked] if looks.sizes or looks.sequential else []
    rehearsal = Rehearsal.of(training, rehearsed, classifies=bool(default.source or challengers))

    def tested(candidate: Candidate) -> Tested:
        held = {**candidate.held_out, **_on_untrained(candidate, training)}

        def known(at: int) -> bool:
            return candidate.source is None or at in held

        return Tested(
            candidate,
            {id_: rehearsal.trial(at, held.get(at)) for id_, at in sample.items() if known(at)},
            [rehearsal.trial(at, held.get(at)) for at in picked if known(at)],
        )

    first = tested(default)
    chosen, promise = choose(first, [tested(challenger) for challenger in challengers], looks, waiting, policy)
    planning = rule.held_out(list(first.sample.values()))
    if waiting and policy.components:
        effort = max(promise.effort if promise else 0.0, training.standing_effort)
        looks = rule.with_calibration(planning, looks, effort, len(picked) + waiting, policy)
    needed = None if promise else rule.codes_needed(planning, looks, policy)

    threshold = promise.threshold if promise and promise.threshold < MATCHED else None
    source = chosen.candidate.source
    shown = rule.held_out(list(chosen.sample.values()))
    evidence = Evidence(
        summary=_summary(promise, looks, len(sample), needed, training.policy),
        automated=promise is not None,
        trained_on=len(training.examples),
        sample_size=promise.sample_size if promise else len(sample),
        agreement=promise.agreement if promise else None,
        lower_bound=promise.lower_bound if promise else None,
        expected_effort=promise.effort if promise else 0.0,
        threshold=min(promise.threshold, 1.0) if promise else None,
        codes_needed=needed,
        sample_wanted=looks.wanted(len(sample)),
        warnings=tuple(dict.fromkeys(training.warnings)),
        components=_notes(policy, chosen.candidate, promise, threshold, absent),
        curve=curve(shown.confidence, shown.wrong, shown.size, training.policy.assurance),
    )
    return Plan(
        matches=promise is not None and Source.FLM in policy.components,
        stages=(Stage(source, chosen.candidate.parts, threshold),) if source else (),
        evidence=with_disagreements(evidence, training, (default if default.source else chosen.candidate).held_out),
        looks=looks.to_json(),
        grounds=grounds_of(training) if promise else None,
    )


def _on_untrained(candidate: Candidate, training: Training) -> dict[int, Prediction]:
    if not (candidate.source and training.untrained):
        return {}
    answers = [example.answer for example in training.untrained]
    parts = Stage(candidate.source, candidate.parts, None).load(training.resources)
    return dict(
        enumerate(map(blend, zip(*(part.predict(answers) for part in parts), strict=True)), len(training.examples))
    )


def choose(
    default: Tested, challengers: Sequence[Tested], looks: Looks, waiting: int, policy: Policy
) -> tuple[Tested, Promise | None]:
    """Testing a second candidate halves the error rate of each, so only a promising one is tested."""
    best = max([default, *challengers], key=lambda tested: rule.prospect(tested.sample, looks, policy))
    if best is default:
        return default, rule.best_promise(default.sample, looks, policy, default.picked, waiting)
    halved = replace(policy, assurance=1 - (1 - policy.assurance) / 2)
    results = [(one, rule.best_promise(one.sample, looks, halved, one.picked, waiting)) for one in (default, best)]
    return max(results, key=lambda result: result[1].effort if result[1] else 0.0)


def _summary(promise: Promise | None, looks: Looks, size: int, needed: int | None, policy: Policy) -> str:
    target, assurance = f"{100 * policy.target:g}%", f"{100 * policy.assurance:g}%"
    if promise:
        return (
            f"The machine can code about {promise.effort:.0%} of responses: in a held-out sample of "
            f"{promise.sample_size:,}, its codes agreed with people {promise.agreement:.1%} of the time, which clears "
            f"{target} with {assurance} assurance."
        )
    if not (looks.sizes or looks.sequential):
        cause = f"a random sample of {size:,} coded responses is too small to show {target} agreement"
    else:
        cause = f"on {size:,} held-out responses no threshold shows {target} agreement with {assurance} assurance"
    outlook = f"about {needed:,} more codes may do" if needed else "more codes are unlikely to change that"
    return f"People code this item: {cause}, and {outlook}."


def _notes(
    policy: Policy, chosen: Candidate, promise: Promise | None, threshold: float | None, absent: Mapping[Source, str]
) -> tuple[ComponentNote, ...]:
    def note(source: Source) -> ComponentNote:
        if source in absent:
            return ComponentNote(source, False, absent[source])
        if promise is None:
            return ComponentNote(source, False, "The lower bound on agreement does not clear the target.")
        if source == Source.FLM:
            return ComponentNote(source, True, "Its codes count towards the bound, and come first.")
        if threshold is None or source not in chosen.parts:
            return ComponentNote(source, False, "Held-out responses do not show that it would save more effort.")
        blended = len(chosen.parts) > 1
        why = "The transformer's and the SVM's probabilities are averaged. " if blended else ""
        return ComponentNote(source, True, f"{why}The bound clears the target down to this confidence.", threshold)

    return tuple(note(source) for source in COMPONENTS if source in policy.components)
