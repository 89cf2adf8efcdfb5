import pytest

from scoring.models import Job, Subsample
from scoring.services.coding.tallies import counts
from tests.builders import score


def switch(visitor, subsample, action):
    page = visitor.post("subsample_switch", subsample.pk, action=action)
    subsample.refresh_from_db()
    return page


def test_the_page_says_why_and_shows_the_largest_groups(as_coordinator, subsample):
    page = as_coordinator.get("subsample", subsample.pk)
    assert page.context["evidence"].summary == subsample.live_version.evidence["summary"]
    assert [(one.size, one.votes) for one in page.context["groups"]] == [(6, [("2", 3)]), (4, [("1", 3)])]


@pytest.mark.matching_only
def test_a_lead_holds_a_subsample_and_makes_it_human_only(visit, lead, assessment, subsample):
    switch(visit(lead), subsample, "hold")
    switch(visit(lead), subsample, "human_only")
    assert (subsample.held, counts(assessment).machine) == (True, 0)
    switch(visit(lead), subsample, "release")
    switch(visit(lead), subsample, "automate")
    score(assessment)
    assert (subsample.held, counts(assessment).machine) == (False, 4)


@pytest.mark.parametrize("action", ["retrain", "resume"])
def test_a_lead_may_not_retrain_or_resume(visit, lead, subsample, action):
    assert switch(visit(lead), subsample, action).status_code == 403


def test_a_coordinator_resumes_a_paused_subsample(as_coordinator, subsample):
    Subsample.objects.update(paused=True)
    assert [notice.kind for notice in as_coordinator.get("assessment").context["notices"]] == ["paused"]
    switch(as_coordinator, subsample, "resume")
    assert not subsample.paused


def test_a_coordinator_retrains_and_rolls_back(as_coordinator, assessment, subsample):
    switch(as_coordinator, subsample, "retrain")
    score(assessment)
    assert Subsample.objects.get().live_version.number == 2
    as_coordinator.post("roll_back", subsample.pk, 1)
    score(assessment)
    assert Subsample.objects.get().live_version.number == 1


@pytest.mark.matching_only
def test_a_lead_tries_a_text(visit, lead, assessment, subsample):
    assert "required" in visit(lead).post("try_text", subsample.pk, text=" ").text
    assert "No worker" in visit(lead).post("try_text", subsample.pk, text="It evaporates!").text
    score(assessment)
    page = visit(lead).get("tried_text", Job.objects.get(kind="try_text").pk)
    assert '<span class="code">2</span>' in page.text
