"""What a rater hears back from a lead."""

import pytest

from raters.services.qualification.exemplars import mark, retire
from raters.services.queue.coding import flag
from raters.services.review import rulings
from raters.services.review.replies import read_replies, replies_to
from scoring.models import Response
from scoring.services.coding.ratings import adjudicate
from tests.raters.leads.centre import words
from tests.raters.work import give, member_of, take, waiting


@pytest.fixture
def response(assessment):
    return waiting(assessment, ["it melts"])[0]


def decide(client, response, **posted):
    posted = {"response": response.pk, "seen": rulings.last_decision(response), **posted}
    return client.post(f"/a/trial/review/responses/{response.pk}/", posted, follow=True)


def told(user):
    return [(reply.ruling, reply.assignment.reply, reply.unread) for reply in replies_to(member_of(user))]


@pytest.mark.parametrize(("decision", "ruling"), [({"code": "2"}, "2"), ({"action": "dismiss"}, "")])
def test_a_flag_gets_its_reply_with_the_ruling(as_lead, response, rater, other_rater, decision, ruling):
    flag(take(rater).pk, user=rater, comment="1 or 2?")
    assert told(rater) == []
    decide(as_lead, response, reply="<b>Melting</b> counts.", **decision)
    assert (told(rater), told(other_rater)) == ([(ruling, "<b>Melting</b> counts.", True)], [])
    as_lead.force_login(rater)
    page = as_lead.post("/a/trial/coding/replies/")
    assert "You asked: 1 or 2?" in words(page)
    assert "&lt;b&gt;Melting" in page.text
    assert [unread for *_, unread in told(rater)] == [False]


def test_only_an_overruled_rater_is_told_and_again_when_the_ruling_changes(as_lead, response, rater):
    give(take(rater), "1")
    decide(as_lead, response, code="1")
    assert told(rater) == []
    decide(as_lead, response, code="2", reply="It names the cause.")
    assert told(rater) == [("2", "It names the cause.", True)]
    read_replies(member_of(rater))
    decide(as_lead, response, code="0")
    assert told(rater) == [("0", "", True)]
    decide(as_lead, response, action="send_back")
    assert told(rater) == []


def test_a_ruling_by_another_door_answers_a_flag_but_the_raters_own_code_does_not(assessment, rater, lead):
    first, _second = waiting(assessment, ["first", "second"])
    flag(take(rater).pk, user=rater, comment="")
    flag((own := take(rater)).pk, user=rater, comment="")
    give(own)
    adjudicate(first.pk, user=lead, code="0")
    assert told(rater) == [("0", "", True)]


def test_the_code_of_a_check_is_withheld_while_it_is_served(response, rater, lead):
    give(take(rater), "1")
    adjudicate(response.pk, user=lead, code="2")
    [check] = mark(Response.objects.all(), use="check", actor=lead)
    assert told(rater) == []
    retire(check, actor=lead)
    assert told(rater) == [("2", "", True)]


def test_a_refused_ruling_keeps_the_typed_reply(as_lead, response, rater):
    give(take(rater), "1")
    assert ">Typed with care</textarea>" in decide(as_lead, response, code="2", seen=0, reply="Typed with care").text
    assert told(rater) == []
    assert "Typed with care" not in decide(as_lead, response, code="2", reply="Typed with care").text
