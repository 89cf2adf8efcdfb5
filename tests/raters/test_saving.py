import pytest
from django.db import connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext

from raters.models import Assignment, Flag
from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag, give_code
from raters.services.review.pilots import start_round
from raters.views.coding_sync import owner_of
from scoring.errors import OmethiError
from scoring.models import Batch, Code, Decision, Member, Rating, Response
from scoring.services.accounts.tokens import issue_token
from scoring.services.coding.ratings import adjudicate, send_back
from tests.builders import add_member, add_responses, score
from tests.raters.work import code_all, distinct, expire_leases, give, state_of, take, waiting

NEXT = "/api/v1/assessments/trial/queue/next/"


@pytest.fixture
def response(assessment):
    return waiting(assessment, ["only"])[0]


@pytest.fixture
def post(client, rater):
    headers = {"Authorization": f"Token {issue_token(rater, name='test', actor=rater)}"}
    return lambda path, body=None: client.post(path, body or {}, content_type="application/json", headers=headers)


@pytest.fixture
def sync(client, rater):
    client.force_login(rater)

    def send(*answers, owner=None, **more):
        body = {"owner": owner or owner_of(rater), "answers": answers, **more}
        return client.post("/a/trial/coding/sync/", body, content_type="application/json")

    return send


@pytest.mark.parametrize("code", ["0", "00"])
def test_zero_is_a_code(assessment, rater, code):
    (response,) = waiting(assessment, ["only"], codes=("0", "00", "1"))
    assert give(take(rater), code).code == code
    assert state_of(response) == (code, "rater")
    assert take(rater) is None


def test_a_repeated_code_changes_nothing(response, rater):
    assignment = take(rater)
    first = give(assignment)
    decisions = Decision.objects.count()
    assert give(assignment) == first
    assert (Rating.objects.count(), Decision.objects.count()) == (1, decisions)


@pytest.mark.parametrize("revisions", [(None, None, None), (1, 2, 1)])
def test_a_replayed_request_cannot_undo_a_correction(response, rater, revisions):
    assignment = take(rater)
    receipts = [give(assignment, code, revision=revision) for code, revision in zip("010", revisions, strict=True)]
    assert [receipt.code for receipt in receipts] == ["0", "1", "1"]
    assert state_of(response) == ("1", "rater")


def test_a_higher_revision_can_return_to_an_earlier_code(response, rater):
    assignment = take(rater)
    for revision, code in [(1, "0"), (2, "1"), (3, "0"), (2, "1")]:
        give(assignment, code, revision=revision)
    assert state_of(response) == ("0", "rater")
    assert Rating.objects.filter(withdrawn_at=None).count() == 1


def test_a_late_code_counts_and_outranks_the_machine(assessment, rater, other_rater):
    add_responses(assessment, [("sun", "")] * 6)
    score(assessment)
    late = take(rater)
    expire_leases()
    code_all(other_rater, "1")
    give(late, "1")
    assert state_of(late.response) == ("1", "rater")
    assert Rating.objects.filter(user=rater, withdrawn_at=None).count() == 1


def test_a_late_code_leaves_the_next_rater_their_lease(assessment, response, rater, other_rater):
    Response.objects.update(raters_needed=2, wanted=2)
    late = take(rater)
    expire_leases()
    second = take(other_rater)
    give(late)
    assert take(add_member(assessment, "third", "rater")) is None
    assert take(other_rater) == second


def test_a_merged_code_is_neither_offered_nor_taken_and_the_lease_stays(response, post):
    Code.objects.filter(value="2").update(retired=True)
    lease = post(NEXT).json()
    assert [code["code"] for code in lease["codes"]] == ["0", "1"]
    assert post(f"/api/v1/assignments/{lease['id']}/code/", {"code": "2"}).status_code == 400
    assert post(NEXT).json()["id"] == lease["id"]


def test_a_code_that_a_lead_withdrew_cannot_be_corrected(response, rater, lead):
    (assignment,) = code_all(rater)
    send_back(Response.objects.all(), actor=lead)
    with pytest.raises(OmethiError, match="withdrawn your code"):
        give(assignment, "2")
    assert state_of(response) == ("", "")


def test_a_closed_batch_refuses_a_correction_and_still_acknowledges_a_repeat(response, rater):
    (assignment,) = code_all(rater)
    Batch.objects.update(state="closed")
    assert give(assignment).code == "1"
    with pytest.raises(OmethiError, match="closed"):
        give(assignment, "2")
    assert Assignment.objects.get().code == "1"


def test_only_its_own_rater_can_code_an_assignment_and_only_as_a_member(response, rater, other_rater):
    assignment = take(rater)
    with pytest.raises(Http404):
        give_code(assignment.pk, user=other_rater, code="1")
    Member.objects.filter(user=rater).delete()
    with pytest.raises(Http404):
        give(assignment)


def test_the_rest_routes_lease_code_and_run_dry(response, post):
    lease = post(NEXT).json()
    assert (lease["item"], lease["language"], lease["text"]) == ("q1", "en", "only")
    assert [code["code"] for code in lease["codes"]] == ["0", "1", "2"]
    assert post(NEXT, {"holding": [lease["id"]]}).status_code == 204
    path = f"/api/v1/assignments/{lease['id']}/code/"
    refused = post(path, {"code": "3"})
    assert (refused.status_code, refused.json()) == (
        400,
        {"detail": "Code '3' is not one of item q1's codes (0, 1, 2)."},
    )
    assert [post(path, {"code": 0}).status_code for _ in range(2)] == [200, 200]
    assert state_of(response) == ("0", "rater")
    assert post(NEXT).status_code == 204


@pytest.mark.parametrize(
    "body",
    [{}, ["1"], {"code": ""}, {"code": None}, {"code": "1", "seconds": "inf"}, {"code": "1", "revision": 0}],
    ids=str,
)
def test_a_malformed_code_is_refused(response, post, body):
    assert post(f"/api/v1/assignments/{post(NEXT).json()['id']}/code/", body).status_code == 400
    assert state_of(response) == ("", "")


def test_a_payload_is_blind(response, post, sync):
    Response.objects.update(reason="audit", confidence=0.875)
    shared = {"id", "item", "language", "text", "context", "mode"}
    lease, reply = post(NEXT), sync()
    assert set(lease.json()) == shared | {"stem", "guide", "guide_version", "codes"}
    assert set(reply.json()["cards"][0]) == shared | {"subsample", "code", "revision"}
    for secret in ("audit", "0.875", response.person_id, response.external_id):
        assert secret not in lease.text + reply.text


def test_a_refused_answer_does_not_hold_up_the_next(assessment, sync):
    responses = waiting(assessment, distinct(3))
    first, second, _ = (card["id"] for card in sync().json()["cards"])
    answers = [{"id": first, "code": "7"}, {"id": 10**30, "code": "1"}, {"id": "x"}, {"id": second, "code": "2"}]
    receipts = sync(*({"action": "code"} | answer for answer in answers)).json()["receipts"]
    assert ["refused" in receipt for receipt in receipts] == [True, True, True, False]
    assert [state_of(response)[0] for response in responses] == ["", "2", ""]


def test_another_users_unsaved_answers_are_left_in_the_browser(response, sync, other_rater):
    answer = {"id": take(other_rater).pk, "action": "code", "code": "1"}
    assert sync(answer, owner=owner_of(other_rater)).status_code == 401


def test_a_flag_that_could_reach_no_lead_is_refused(response, rater):
    assignment = take(rater)
    Batch.objects.update(state="closed")
    with pytest.raises(OmethiError, match="closed"):
        flag(assignment.pk, user=rater, comment="Unclear")
    assert not Flag.objects.exists()


def test_an_exemplar_that_is_sent_back_comes_to_raters_who_have_met_it(assessment, rater, lead):
    batch = add_responses(assessment, [("old", "1")])
    mark(batch.responses.all(), use="practice", actor=lead)
    assert len(code_all(rater)) == 1
    send_back(batch.responses.all(), actor=lead)
    assert take(rater).kind == "live"


def cost(captured):
    """Write transactions, which are savepoints inside a test's own, and queries."""
    statements = [query["sql"] for query in captured]
    return sum(sql.startswith("SAVEPOINT") for sql in statements), sum("SAVEPOINT" not in sql for sql in statements)


def test_a_code_and_the_next_response_take_some_twenty_queries_in_one_transaction(assessment, sync):
    waiting(assessment, distinct(9))
    first, *_ = sync().json()["cards"]
    with CaptureQueriesContext(connection) as captured:
        reply = sync({"id": first["id"], "action": "code", "code": "1"}, dealt=first["subsample"]).json()
    assert len(reply["cards"]) == 3
    transactions, queries = cost(captured)
    assert (transactions, queries <= 22) == (1, True)


def test_by_rest_a_code_and_a_lease_each_take_one_transaction_and_few_queries(assessment, post):
    waiting(assessment, distinct(9))
    first = post(NEXT).json()
    for path, body in ((f"/api/v1/assignments/{first['id']}/code/", {"code": "1"}), (NEXT, {})):
        with CaptureQueriesContext(connection) as captured:
            assert post(path, body).status_code == 200
        transactions, queries = cost(captured)
        assert (transactions, queries <= 15) == (1, True)


def test_a_correction_after_a_leads_ruling_is_refused(response, sync, lead):
    answer = {"id": sync().json()["cards"][0]["id"], "action": "code"}
    sync(answer | {"code": "1", "revision": 1})
    adjudicate(response.pk, user=lead, code="0")
    [receipt] = sync(answer | {"code": "2", "revision": 2}).json()["receipts"]
    assert "A lead has settled" in receipt["refused"]
    assert (receipt["code"], receipt["text"], state_of(response)) == ("1", response.text, ("0", "adjudication"))


@pytest.mark.parametrize("piloted", [False, True])
def test_a_flagged_response_takes_no_code_once_its_rater_can_read_the_ruling(response, sync, lead, piloted):
    if piloted:
        start_round(response.subsample, size=1, actor=lead)
    own = {"id": sync().json()["cards"][0]["id"]}
    sync(own | {"action": "flag", "comment": "Which?"})
    adjudicate(response.pk, user=lead, code="0")
    [receipt] = sync(own | {"action": "code", "code": "0", "revision": 1}).json()["receipts"]
    assert "A lead has settled" in receipt["refused"]
    assert (receipt["code"], [rating.user for rating in Rating.objects.all()]) == ("", [lead])
