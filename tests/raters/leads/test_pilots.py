import pytest

from raters.api.serializers import lease_payload
from raters.models import Exemplar
from raters.services.review import pilots
from raters.services.review.replies import replies_to
from scoring.errors import OmethiError
from scoring.models import Rating, Response, Subsample
from scoring.services.coding.ratings import adjudicate, send_back
from tests.builders import add_member, score
from tests.raters.leads.centre import words
from tests.raters.work import code_all, distinct, give, member_of, take, texts, waiting


@pytest.fixture
def subsample(assessment):
    waiting(assessment, distinct(6))
    return Subsample.objects.get()


@pytest.fixture
def post(as_lead, subsample):
    return lambda **posted: as_lead.post(f"/a/trial/review/pilots/{subsample.pk}/", posted, follow=True)


def answer(user, codes):
    answers = []
    for code in codes:
        answers.append(take(user))
        give(answers[-1], code)
    return answers


def test_everybody_codes_the_round_first_and_only_settled_codes_train(assessment, post, rater, other_rater):
    third = add_member(assessment, "third", "rater")
    waiting(assessment, ["elsewhere"], item="q0")
    Subsample.objects.filter(item__key="q0").update(priority=9)
    post(action="start", size=3)
    given = [answer(user, codes) for user, codes in ((rater, "112"), (other_rater, "102"), (third, "11"))]
    assert texts(given[0]) == texts(given[1]) == [*texts(given[2]), given[0][2].response.text]
    assert lease_payload(given[0][0])["mode"] == "pilot"
    assert not Rating.objects.exists()
    assert not set(texts(code_all(rater))) & set(texts(given[0]))

    page, (same, split, unfinished) = post(), (one.response_id for one in given[0])
    assert [(row.response.pk, chosen) for row, chosen in page.context["rows"]] == [
        (split, ""),
        (same, "1"),
        (unfinished, ""),
    ]
    assert "Settled 2 responses" in words(post(action="settle", **{f"code-{same}": "1", f"code-{split}": "1"}))
    voting = Response.objects.voting().filter(exemplar__isnull=False)
    assert dict(voting.values_list("pk", "code")) == {same: "1", split: "1"}
    assert [len(replies_to(member_of(user))) for user in (rater, other_rater)] == [0, 1]
    with pytest.raises(OmethiError, match="marked"):
        give(given[1][1], "1")
    assert take(third).response_id == unfinished


def test_one_round_runs_at_a_time_and_ending_it_frees_the_rest(post, subsample, rater):
    assert "has 6 waiting responses" in words(post(action="start", size=7))
    post(action="start", size=2)
    assert "A round is under way" in words(post(action="start", size=2))
    answer(rater, "11")
    post(action="end")
    assert post(action="start", size=1).context["number"] == 2
    assert [one.kind for one in code_all(rater)] == ["pilot"] + ["live"] * 5


def test_a_lead_overrules_no_settlement_that_they_have_not_seen(post, coordinator):
    post(action="start", size=2)
    first, second = Exemplar.objects.values_list("response", flat=True)
    adjudicate(first, user=coordinator, code="0")
    page = post(action="settle", **{f"code-{first}": "1", f"code-{second}": "2"})
    assert "settled some of these meanwhile" in words(page)
    assert [(row.settled, chosen) for row, chosen in page.context["rows"]] == [("", "2"), ("0", "0")]


def test_a_settled_response_that_is_sent_back_goes_to_the_raters(post, subsample, rater, lead):
    post(action="start", size=1)
    [piloted] = answer(rater, "1")
    post(action="settle", **{f"code-{piloted.response_id}": "2"})
    send_back(Response.objects.all(), actor=lead)
    assert len(code_all(rater)) == 6


def test_a_round_holds_no_two_alike_and_outlasts_routing(assessment, rater, lead):
    waiting(assessment, ["no idea"] * 20 + distinct(3))
    pilots.start_round(Subsample.objects.get(), size=4, actor=lead)
    score(assessment)
    assert sorted(texts(answer(rater, "0000"))) == sorted(["no idea", *distinct(3)])
