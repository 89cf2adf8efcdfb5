from datetime import date

import pytest

from scoring.models import Item, Subsample, User
from scoring.services.accounts.access import coded_by
from scoring.services.assessments.settings import configure
from tests.builders import add_member, add_responses


@pytest.fixture
def four_subsamples(assessment):
    for item in ("q1", "q2"):
        for language in ("en", "de"):
            add_responses(assessment, [("a text", "")], item=item, language=language)


def test_inviting_gives_each_name_a_link_a_role_and_languages(as_coordinator, assessment, delivery):
    page = as_coordinator.post("members", names="ana\r\nben\r\n", role="rater", languages="en", other_languages="ger")
    assert [user.username for user, link in page.context["links"] if "/welcome/" in link] == ["ana", "ben"]
    assert "no-store" in page["Cache-Control"]
    assert assessment.members.get(user__username="ben").languages == ["de", "en"]


@pytest.mark.parametrize(
    ("names", "languages", "cause"),
    [
        ("ana\nnot a name", "en", "not a name"),
        ("ana\ncoordinator", "en", "member already"),
        ("ana", "", "at least one language"),
        ("ana", "12 34", "12 34"),
    ],
)
def test_a_bad_invitation_adds_nobody(as_coordinator, names, languages, cause):
    page = as_coordinator.post("members", names=names, role="rater", other_languages=languages)
    assert cause in str(page.context["form"].errors)
    assert not User.objects.filter(username="ana").exists()


def test_a_member_is_edited_and_removed(as_coordinator, rater, four_subsamples):
    member, q2 = rater.memberships.get(), Item.objects.get(key="q2")
    as_coordinator.post("member", member.pk, role="lead", languages=["de"], items=[q2.pk])
    member.refresh_from_db()
    assert (member.role, [str(one) for one in coded_by(member, Subsample.objects.all())]) == ("lead", ["q2 (de)"])
    as_coordinator.post("member_remove", member.pk)
    assert not rater.memberships.exists()


def test_members_are_assigned_in_bulk(as_coordinator, rater, other_rater, four_subsamples):
    members = [user.memberships.get() for user in (rater, other_rater)]
    asked = {"members": [one.pk for one in members], "items": [Item.objects.get(key="q1").pk], "languages": ["de"]}
    as_coordinator.post("plan", action="assign", **{f"assign-{name}": value for name, value in asked.items()})
    for member in members:
        member.refresh_from_db()
        assert [str(one) for one in coded_by(member, Subsample.objects.all())] == ["q1 (de)"]


def test_a_schedule_reaches_only_the_chosen_subsamples(as_coordinator, four_subsamples):
    asked = {"items": [Item.objects.get(key="q2").pk], "languages": ["de"], "priority": 5, "deadline": "2031-05-04"}
    as_coordinator.post("plan", action="schedule", **{f"schedule-{name}": value for name, value in asked.items()})
    scheduled = Subsample.objects.exclude(priority=0, deadline=None)
    assert [(str(one), one.priority, one.deadline) for one in scheduled] == [("q2 (de)", 5, date(2031, 5, 4))]


def test_missing_and_too_few_raters_are_named(as_coordinator, assessment, rater, four_subsamples):
    def gaps():
        return {gap.kind: gap.languages for gap in as_coordinator.get("members").context["gaps"]}

    configure(assessment, actor=None, double_code_share=0.1)
    assert gaps() == {"unstaffed": ["de"]}
    User.objects.filter(pk=rater.pk).update(is_active=False)
    assert gaps() == {"unstaffed": ["de"], "understaffed": ["en"]}


def test_a_coordinator_without_raters_goes_from_the_overview_to_coding(visit, assessment, delivery):
    teacher = add_member(assessment, "teacher", "coordinator", languages=())
    pages, member = visit(teacher), teacher.memberships.get()
    assert f"/members/{member.pk}/?then=coding" in pages.get("assessment").text
    page = pages.post("member", member.pk, query="then=coding", role="coordinator", languages=["en"])
    assert page.redirect_chain == [("/a/trial/coding/", 302)]
    assert teacher.memberships.get().languages == ["en"]


@pytest.mark.parametrize(("host", "warned"), [("127.0.0.1:8000", True), ("coding.example.org", False)])
def test_links_that_only_this_computer_can_open_say_so(as_coordinator, settings, host, warned):
    settings.ALLOWED_HOSTS = ["*"]
    invitation = {"names": "ana", "role": "rater", "other_languages": "en"}
    page = as_coordinator.client.post("/a/trial/members/", invitation, headers={"Host": host})
    assert f"http://{host}/welcome/" in page.text
    assert ("only on this computer" in page.text) == warned
