import json
import subprocess
import sys
from dataclasses import replace

import pytest

from scoring.cascade import Answer, Cascade, Evidence, Example, Policy, Reason, Source, build_pool
from scoring.errors import OmethiError
from tests.scoring.cascade.coded_responses import QUESTION, answers, examples

POLICIES = [Policy("paper"), Policy("assured")]


def pool_of(cascade, history):
    return build_pool((cascade.normaliser.key(example.answer), example.code) for example in history)


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.name)
@pytest.mark.parametrize(
    "history",
    [[], [replace(e, code="1") for e in examples(60)], [*examples(60), Example(Answer("blah"), "9")], examples(1)],
    ids=["none", "one code", "a code with one example", "one example"],
)
def test_any_history_trains_and_routes(resources, policy, history):
    cascade = Cascade.fit(QUESTION, history, policy, resources, waiting=10)
    for verdict in cascade.route(answers(10), pool_of(cascade, history)):
        assert (verdict.code is None) == (verdict.source is None) == (verdict.reason is not None)
    assert cascade.evidence.trained_on == len(history)
    assert cascade.evidence.summary.endswith(".")


def test_a_saved_version_routes_as_it_did(resources):
    cascade = Cascade.fit(QUESTION, examples(150), Policy(), resources)
    loaded = Cascade.load(json.loads(json.dumps(cascade.manifest, allow_nan=False)), resources)
    verdicts = cascade.classify(answers(30))
    assert any(verdict.source == Source.SVM for verdict in verdicts)
    assert loaded.classify(answers(30)) == verdicts
    assert loaded.evidence == cascade.evidence == Evidence.from_json(cascade.evidence.to_json())


def test_flm_comes_before_the_classifiers(resources):
    history = examples(150) + [Example(Answer("it evaporates"), "1")] * 3
    cascade = Cascade.fit(QUESTION, history, Policy(), resources)
    matched, classified = cascade.route(
        [Answer("It evaporates!"), Answer("i think the sun heats the water slowly at noon")], pool_of(cascade, history)
    )
    assert (matched.source, matched.code) == (Source.FLM, "1")
    assert (classified.source, classified.code) == (Source.SVM, "1")


def test_no_classifier_is_asked_about_a_response_in_another_script(resources):
    (verdict,) = Cascade.fit(QUESTION, examples(150), Policy(), resources).classify([Answer("вода испаряется")])
    assert verdict.reason == Reason.UNCERTAIN
    assert list(verdict.evidence) == ["guard"]


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.name)
def test_a_missing_model_is_a_warning_and_flm_carries_on(resources, policy, tmp_path):
    gone = replace(resources, transformer_model=str(tmp_path / "gone"), sentence_model=str(tmp_path / "gone"))
    cascade = Cascade.fit(QUESTION, examples(150), policy, gone)
    assert cascade.matches
    assert "cannot be loaded" in cascade.evidence.warnings[0]


def test_an_unknown_policy_or_format_is_refused(resources):
    with pytest.raises(OmethiError, match="no policy 'bold'"):
        Cascade.fit(QUESTION, [], Policy("bold"), resources)
    with pytest.raises(OmethiError, match="Train the item again"):
        Cascade.load({"format": 0}, resources)


def test_importing_the_cascade_loads_nothing_heavy():
    heavy = "{'torch', 'sklearn', 'scipy.optimize', 'django'} & set(sys.modules)"
    code = f"import sys, scoring.cascade.routing.dispatch; sys.exit(bool({heavy}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
