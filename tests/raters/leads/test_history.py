"""Mixed groups and doubtful codes."""

from dataclasses import replace

import pytest

from scoring.cascade.evidence import Evidence, Suspect
from scoring.models import CascadeVersion
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.raters.leads.centre import decide, shown, words
from tests.raters.work import state_of, waiting

GROUPS, DOUBTS = "/a/trial/review/groups/", "/a/trial/review/doubts/"


@pytest.fixture
def history(assessment):
    batch = add_responses(assessment, [*[("it melts", "2")] * 5, *[("it melts", "0")] * 2, ("it rains", "0")])
    score(assessment)
    return batch


def give_group(client, code):
    page = client.get(GROUPS)
    return decide(client, GROUPS, shown(page), code=code, wording=[one.first for one in page.context["wordings"]])


@pytest.mark.matching_only
def test_correcting_a_mixed_group_lets_flm_code_the_rest(as_lead, assessment, history):
    (new,) = waiting(assessment, ["it melts"])
    assert state_of(new) == ("", "")
    assert as_lead.get(GROUPS).context["votes"] == [("2", 5), ("0", 2)]
    page = give_group(as_lead, "2")
    assert "Corrected 2 codes." in words(page)
    assert shown(page) is None
    assert state_of(new) == ("2", "flm")
    assert history.responses.get(text="it rains").code == "0"


def test_rows_that_are_not_ticked_keep_their_code(as_lead, history):
    page = as_lead.get(GROUPS)
    other_group = history.responses.get(text="it rains").pk
    assert "Nothing changed" in words(decide(as_lead, GROUPS, shown(page), code="2", wording=[other_group, "x"]))
    assert history.responses.filter(code="0").count() == 3


def test_wrong_codes_of_a_closed_batch_stay_and_stop_teaching(as_lead, history):
    close_batch(history, actor=None)
    assert "2 codes are in closed batches" in words(give_group(as_lead, "2"))
    assert list(history.responses.filter(excluded=True).values_list("text", "code")) == [("it melts", "0")] * 2


def test_a_kept_group_comes_back_only_with_another_odd_code(as_lead, assessment, history):
    assert shown(decide(as_lead, GROUPS, shown(as_lead.get(GROUPS)), action="keep")) is None
    for code, comes_back in (("2", False), ("1", True)):
        add_responses(assessment, [("it melts", code)])
        score(assessment)
        assert bool(shown(as_lead.get(GROUPS))) == comes_back


@pytest.fixture
def doubted(history):
    """Two responses that the live version's evidence disputes, beside one that has been erased since."""
    first, second = history.responses.filter(text="it melts", code="0").order_by("pk")
    version = first.subsample.live_version
    suspects = (Suspect(first.pk, "2", 0.91), Suspect(second.pk, "2", 0.99), Suspect(10**9, "1", 1.0))
    evidence = replace(Evidence.from_json(version.evidence), suspects=suspects)
    CascadeVersion.objects.filter(pk=version.pk).update(evidence=evidence.to_json())
    return second, first


def test_doubtful_codes_come_most_confident_first_and_are_kept_or_corrected(as_lead, doubted):
    assert shown(as_lead.get(DOUBTS)) == doubted[0]
    assert shown(decide(as_lead, DOUBTS, doubted[0], code="0")) == doubted[1]
    assert shown(decide(as_lead, DOUBTS, doubted[1], code="1")) is None
    assert [state_of(response) for response in doubted] == [("0", "imported"), ("1", "adjudication")]


def test_a_doubtful_code_of_a_closed_batch_stops_teaching(as_lead, history, doubted):
    close_batch(history, actor=None)
    assert "is not one of item" in words(decide(as_lead, DOUBTS, doubted[0], code="7"))
    assert shown(decide(as_lead, DOUBTS, doubted[0], code="2")) == doubted[1]
    assert list(history.responses.filter(excluded=True).values_list("pk", "code")) == [(doubted[0].pk, "0")]
