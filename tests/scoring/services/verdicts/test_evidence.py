"""Nothing that people do after seeing the machine's code flatters the evidence."""

import pytest

from raters.services.review.history import resolve_doubt
from raters.services.review.rulings import last_decision
from scoring.errors import OmethiError
from scoring.models import Code, Subsample
from scoring.services.assessments import switches
from scoring.services.assessments.codes import add_code, edit_code, merge_code
from scoring.services.coding import ratings
from scoring.services.coding.tallies import counts
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.scoring.cascade.plant_item import examples
from tests.scoring.services.verdicts.cycle import deliver, true_code


@pytest.fixture
def noisy(assessment):
    """History of which a seventh is miscoded, and those responses."""
    batch = add_responses(assessment, [(one.answer.text, one.code) for one in examples(240, noise=0.2)])
    return batch, [one for one in batch.responses.all() if one.code != true_code(one.text)]


@pytest.mark.parametrize("how", ["ruled", "sent back", "excluded"])
@pytest.mark.long
def test_mending_what_the_machine_disputes_earns_no_automation(assessment, noisy, lead, how):
    batch, miscoded = noisy
    if how == "excluded":
        close_batch(batch, actor=None)
    for response in miscoded:
        if how == "sent back":
            ratings.send_back(batch.responses.filter(pk=response.pk), actor=lead)
        else:
            resolve_doubt(response, code=true_code(response.text), seen=last_decision(response), actor=lead)
    switches.retrain(Subsample.objects.get(), actor=None)
    score(assessment)
    evidence = Subsample.objects.get().live_version.evidence
    assert (evidence["automated"], evidence["sample_size"]) == (False, 240)


@pytest.mark.long
def test_a_code_that_was_renamed_after_closing_teaches_under_its_new_value(assessment):
    history = deliver(assessment, 300, coded=True)
    close_batch(history, actor=None)
    new = add_code(assessment.items.get(), value="20", score=2, actor=None)
    merge_code(Code.objects.get(value="2"), into=new, actor=None)
    batch = deliver(assessment, 150, seed=1)
    machine = list(batch.responses.exclude(code=""))
    assert len(machine) > 100
    assert all(one.code == true_code(one.text).replace("2", "20") for one in machine)
    assert history.responses.filter(code="2").count() == 100


@pytest.mark.long
def test_a_merge_takes_a_fixed_number_of_queries(assessment, django_assert_max_num_queries):
    add_responses(assessment, [("sun", "2")] * 500)
    old, new = Code.objects.get(value="2"), Code.objects.get(value="1")
    with django_assert_max_num_queries(60):
        assert merge_code(old, into=new, actor=None) == 500
    with pytest.raises(OmethiError, match="merged already"):
        merge_code(old, into=Code.objects.get(value="0"), actor=None)


def test_blank_responses_cannot_earn_credit(assessment):
    add_responses(assessment, [(" ", "")])
    blank, zero, one = (Code.objects.get(value=value) for value in "901")
    for change in (
        lambda: edit_code(blank, score=1, missing="", actor=None),
        lambda: merge_code(blank, into=one, actor=None),
        lambda: (merge_code(blank, into=zero, actor=None), edit_code(zero, score=2, actor=None)),
    ):
        with pytest.raises(OmethiError, match="cannot earn credit"):
            change()
    assert counts(assessment).sources == {"blank": 1}
