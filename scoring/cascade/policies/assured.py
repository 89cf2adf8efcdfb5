"""The `assured` policy: code as much as a lower bound on held-out agreement allows."""

from dataclasses import replace

from scoring.cascade.evidence import ComponentNote, Evidence
from scoring.cascade.policies import looks
from scoring.cascade.policies.classifiers import blend_for
from scoring.cascade.policies.cross_validation import attempts
from scoring.cascade.policies.diagnostics import curve, with_disagreements
from scoring.cascade.policies.held_out import STEPS, HeldOut, threshold_of
from scoring.cascade.policies.pool import FloorTest
from scoring.cascade.policies.training import Plan, Training
from scoring.cascade.records import COMPONENTS, Policy, Source
from scoring.cascade.stages import Stage
from scoring.measures import lower_bound


def plan(training: Training) -> Plan:
    """The models and the test of their floor. Nothing codes until `at_cut` says how far."""
    policy, coded, blend = training.policy, training.coded, blend_for(training)
    known = [at for at in range(len(coded)) if at in blend.held_out or not blend.parts]
    sample, picked = [at for at in known if coded[at].representative], [at for at in known if coded[at].picked]
    testable = len(sample) >= looks.MIN_SAMPLE
    found = attempts(training, {*sample, *picked} if testable else (), blend.held_out)
    held_out = HeldOut.of([found.get(at) for at in sample], [found.get(at) for at in picked], training.waiting)
    evidence = Evidence(
        summary="",
        trained_on=len(training.examples),
        warnings=tuple(dict.fromkeys(training.warnings)),
        components=tuple(
            ComponentNote(source, False, blend.absent.get(source, ""))
            for source in COMPONENTS
            if source in policy.components
        ),
        curve=curve(1 - held_out.cuts / STEPS, held_out.accepted, held_out.errors, held_out.size, policy.assurance),
    )
    return Plan(
        matches=False,
        stages=(Stage(Source(next(iter(blend.parts))), blend.parts, None),) if blend.parts else (),
        evidence=with_disagreements(evidence, training, blend.held_out),
        floor_test=FloorTest.of(held_out, policy, first_look=training.first_look),
    )


def at_cut(own: Plan, test: FloorTest, cut: int | None, policy: Policy) -> Plan:
    """The plan that codes down to a cut, with the evidence for it."""
    held_out, threshold = test.held_out, None if cut is None or not own.stages else threshold_of(cut)
    rule = looks.rule_for(policy.own_target, policy, first_look=test.first_look)
    accepted, errors = (int(held_out.at(counts, cut or 0)) for counts in (held_out.accepted, held_out.errors))
    measured = cut is not None and accepted > 0
    parts = [name for stage in own.stages for name in stage.parts]
    evidence = replace(
        own.evidence,
        automated=cut is not None,
        sample_size=held_out.size,
        agreement=1 - errors / accepted if measured else None,
        lower_bound=lower_bound(accepted - errors, accepted, 1 - rule.error_rate) if measured else None,
        expected_effort=held_out.share(cut),
        threshold=None if cut is None else threshold or 1.0,
        codes_needed=max(looks.fewest_for(policy, first_look=test.first_look) - held_out.size, 0) or None,
        components=tuple(
            _note(note.component, parts, cut, threshold) if note.component in (Source.FLM, *parts) else note
            for note in own.evidence.components
        ),
    )
    return replace(
        own,
        matches=cut is not None and Source.FLM in policy.components,
        stages=tuple(replace(stage, threshold=threshold) for stage in own.stages),
        evidence=replace(evidence, summary=_summary(evidence, test, policy)),
    )


def _summary(evidence: Evidence, test: FloorTest, policy: Policy) -> str:
    target, floor, assurance = (f"{100 * share:g}%" for share in (policy.target, policy.own_target, policy.assurance))
    sample = f"{evidence.sample_size:,} held-out responses"
    if evidence.automated:
        found = f"The machine can code about {evidence.expected_effort:.0%} of responses"
        if evidence.agreement is not None:
            found += f": on {sample}, its codes agreed with people {evidence.agreement:.1%} of the time"
        if not policy.shares_evidence:
            return f"{found}, which clears {target} with {assurance} assurance."
        own = f"this item clears a floor of {floor}" if policy.own_target else "nothing is promised for this item alone"
        return f"{found}. With {assurance} assurance the items of its pool together clear {target}, and {own}."
    if evidence.codes_needed:
        cause = f"its random sample of {evidence.sample_size:,} needs at least {evidence.codes_needed:,} more codes"
    elif test.cut is None:
        cause = f"on {sample} no threshold shows {floor} agreement with {assurance} assurance"
    elif policy.shares_evidence:
        cause = f"its pool has not yet shown, for this item too, {target} agreement with {assurance} assurance"
    else:
        cause = f"it clears {target} so narrowly that, among the items of its pool, this could be luck"
    return f"People code this item: {cause}."


def _note(component: str, parts: list[str], cut: int | None, threshold: float | None) -> ComponentNote:
    if cut is None:
        return ComponentNote(component, False, "Held-out responses do not yet carry the promise.")
    if component == Source.FLM:
        return ComponentNote(component, True, "Its codes count towards the bound, and come first.")
    if threshold is None:
        return ComponentNote(component, False, "Held-out responses carry the promise for FLM alone.")
    averaged = "The classifiers' probabilities are averaged. " if len(parts) > 1 else ""
    return ComponentNote(component, True, f"{averaged}The promise holds down to this confidence.", threshold)
