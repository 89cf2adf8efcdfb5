"""Every page and route, as each role, as a member of another assessment, and signed out."""

import io
from copy import deepcopy

import pytest
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse
from PIL import Image

from raters.services.queue.assigning import next_assignment
from raters.services.queue.coding import flag, give_code
from scoring.models import Assessment, Code, Item, Job, Member, Subsample
from scoring.services.accounts.invitations import invitation_link
from scoring.services.accounts.tokens import issue_token
from scoring.services.assessments.items import Picture, set_stimulus
from scoring.services.exports import ExportRequest, start_export
from scoring.services.imports import save_upload
from scoring.services.learning.trying import try_text
from tests.builders import add_member, add_responses, score

MARKUP = "<script>alert(1)</script>"
RANKS = ["signed out", "outsider", "rater", "lead", "coordinator", "admin"]

# Each name has the least rank that may use it, and what its `pk` stands for.
MEMBERS_ONLY = {
    "rater": "assessment stimulus:item coding coding_sync coding_idle coding_items coding_guide:subsample"
    " coding_pages coding_replies coding_switch:subsample api_queue_next",
    "lead": "items item:item subsample:subsample wording:subsample subsample_switch:subsample try_text:subsample"
    " tried_text:tried responses send_back response:response review review_flags review_raters read_behind:user"
    " review_guides guide_versions:subsample review_pilots pilot:subsample"
    " item_statistics:item review_groups review_doubts review_differences explore:subsample explore_ticked"
    " non_attempts"
    " review_response:response rater_monitor anchor_drift rater_detail:user exemplars"
    " item_exemplars:item change_qualification:item exemplar_panel:response",
    "coordinator": "switch_all amend spellings people_columns people_result:people quality_workbook:batch"
    " fairness close_batch:batch scale new_code:item item_code:item roll_back:subsample settings"
    " human_agreement floors history erase activity members plan member:member member_link:member member_remove:member"
    " jobs job_progress:export job_cancel:export job_retry:export job_download:export imports"
    " import_mapping import_bad_rows import_result:import remove_batch:batch exports studies study:study"
    " staffing_plan choose_row:staffing people_remove"
    " study_file:study study_technique:study study_delete:study archive quality_report:batch api_assessment"
    " api_status api_items api_responses api_response:response api_imports api_import:batch api_import_close:batch"
    " api_jobs api_job:export api_job_cancel:export api_job_retry:export api_exports api_export:export"
    " api_export_file:export api_job_problems:export",
}
SITE_WIDE = {
    "signed out": "healthz set_language login logout invitation api_schema",
    "outsider": "home password_change tokens api_docs api_assessments",
    "admin": "users change_user:user all_jobs all_activity backup",
}
FOR_ANY_COORDINATOR = ["new_assessment", "unarchive"]
FOR_THE_OWNER = ["api_assignment_code:assignment", "revoke_token:token"]
# Allowed, but the fixture gives them no file.
WITHOUT_A_FILE = {"import_bad_rows", "study_file", "spellings"}
EXCEPTIONS = {
    # A lead reads an item's page, and a coordinator changes it.
    ("item:item", "lead"): {"allowed", "forbidden"},
    # An administrator who is no member has no language to code in.
    ("coding_guide:subsample", "admin"): {"hidden"},
    ("coding_switch:subsample", "admin"): {"hidden"},
}

TABLE = {
    entry: (rank, table is MEMBERS_ONLY)
    for table in (MEMBERS_ONLY, SITE_WIDE)
    for rank, entries in table.items()
    for entry in entries.split()
}


def routes(resolver, inherited=()):
    for pattern in resolver.url_patterns:
        arguments = (*inherited, *pattern.pattern.converters)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern, arguments)
        else:
            yield pattern.name, arguments


class World:
    """One of everything, with markup wherever users type."""

    def __init__(self, assessment, users):
        cache.clear()
        rater, coordinator = users["rater"], users["coordinator"]
        batch = add_responses(assessment, [(MARKUP, "1")] * 3 + [(f"{MARKUP} {n}", "") for n in range(9)], item=MARKUP)
        Assessment.objects.filter(pk=assessment.pk).update(name=MARKUP)
        assessment.batches.update(name=MARKUP, file_name=MARKUP)
        batch.responses.update(person_id=MARKUP, context=MARKUP, subgroups={MARKUP: MARKUP})
        Item.objects.update(domain=MARKUP, stem=MARKUP, guide=MARKUP, references=[MARKUP])
        Code.objects.update(label=MARKUP, description=MARKUP, example=MARKUP)
        subsample, picture = Subsample.objects.get(), io.BytesIO()
        Image.new("RGB", (1, 1)).save(picture, "PNG")
        set_stimulus(subsample.item, picture=Picture(picture.getvalue(), "image/png"), description=MARKUP, actor=None)
        score(assessment)
        member = Member.objects.get(user=rater)
        flag(next_assignment(member).pk, user=rater, comment=MARKUP)
        assignment = next_assignment(member)
        give_code(assignment.pk, user=rater, code="1")
        export = start_export(assessment, ExportRequest(), extension="csv", actor=coordinator)
        tried = try_text(subsample, text=MARKUP, actor=users["lead"])
        score(assessment)
        self.clients = {"signed out": Client()}
        for rank, user in users.items():
            self.clients[rank] = Client(
                headers={"Authorization": f"Token {issue_token(user, name=MARKUP, actor=None)}"}
            )
            self.clients[rank].force_login(user)
        self.routes = dict(routes(get_resolver()))
        newcomer = add_member(assessment, "newcomer", "rater")
        ended = {"assessment": assessment, "state": "failed", "title": MARKUP, "error": MARKUP}
        plan = {"study": "plan", "responses": 1}
        self.objects = {
            "item": subsample.item,
            "subsample": subsample,
            "response": assignment.response,
            "batch": batch,
            "user": rater,
            "member": Member.objects.get(user=newcomer),
            "export": export,
            "tried": tried,
            "import": Job.objects.create(kind="import", params={"upload": "0", "dry_run": False}, **ended),
            "people": Job.objects.create(kind="import", params={"people": "0"}, **ended),
            "staffing": Job.objects.create(kind="study", params={"request": plan}, **ended),
            "study": Job.objects.create(kind="study", params={"study": "compare"}, **ended),
            "assignment": assignment,
            "token": rater.tokens.get(),
        }
        file = SimpleUploadedFile("a.csv", f"item,language,text,{MARKUP}\n{MARKUP},en,{MARKUP},x\n".encode())
        self.arguments = {
            "code_pk": Code.objects.first().pk,
            "number": 1,
            "user_id": rater.pk,
            "name": "report",
            "token": save_upload(assessment, responses=file).token,
            "secret": invitation_link(newcomer, actor=None).split("/")[-2],
        }

    def replies(self, entry, rank, key="trial"):
        """To each method that the URL takes. What a request changes is undone."""
        name, _, kind = entry.partition(":")
        known = self.arguments | {"key": key, "pk": self.objects[kind].pk if kind else None}
        url = reverse(name, kwargs={argument: known[argument] for argument in self.routes[name]})
        client = self.clients[rank]
        for method in ("GET", "POST", "PATCH", "DELETE") if name.startswith("api_") else ("GET", "POST"):
            cookies = deepcopy(client.cookies)
            with transaction.atomic():
                body = '{"code": "1"}' if name == "api_assignment_code" else ""
                reply = client.generic(method, url, body, "application/json")
                transaction.set_rollback(True)
            client.cookies = cookies
            if reply.status_code != 405:
                yield reply


@pytest.fixture
def world(assessment, outsider, rater, lead, coordinator, admin):
    return World(assessment, dict(zip(RANKS[1:], (outsider, rater, lead, coordinator, admin), strict=True)))


def outcome(reply):
    if reply.status_code == 401 or reply.get("Location", "").startswith("/login/?next="):
        return "sign in"
    assert reply.status_code < 500
    return {403: "forbidden", 404: "hidden"}.get(reply.status_code, "allowed")


def test_the_table_has_every_url():
    listed = [entry.partition(":")[0] for entry in (*TABLE, *FOR_ANY_COORDINATOR, *FOR_THE_OWNER)]
    assert sorted(listed) == sorted(name for name, _ in routes(get_resolver()))


@pytest.mark.parametrize(
    "rank", [rank if rank in ("lead", "admin") else pytest.param(rank, marks=pytest.mark.long) for rank in RANKS]
)
def test_each_rank_gets_what_the_table_says_and_markup_stays_text(world, rank):
    def expected(entry):
        least, members_only = TABLE.get(entry, ("coordinator", False))
        if rank == "signed out":
            return "allowed" if least == rank else "sign in"
        if entry in FOR_THE_OWNER:
            return "allowed" if rank == "rater" else "hidden"
        if RANKS.index(rank) >= RANKS.index(least) or (entry in FOR_ANY_COORDINATOR and rank == "outsider"):
            return "hidden" if entry.partition(":")[0] in WITHOUT_A_FILE else "allowed"
        return "hidden" if members_only and rank == "outsider" else "forbidden"

    wrong = {}
    for entry in (*TABLE, *FOR_ANY_COORDINATOR, *FOR_THE_OWNER):
        replies = list(world.replies(entry, rank))
        if (outcomes := {outcome(reply) for reply in replies}) != EXCEPTIONS.get((entry, rank), {expected(entry)}):
            wrong[entry] = outcomes
        if any("html" in reply.get("Content-Type", "") and MARKUP in reply.text for reply in replies):
            wrong[entry] = "markup"
    assert wrong == {}


def test_ids_from_another_assessment_lead_nowhere(world):
    with_ids = [entry for entry, (_, members_only) in TABLE.items() if members_only and ":" in entry]
    outcomes = {entry: {outcome(reply) for reply in world.replies(entry, "outsider", "other")} for entry in with_ids}
    assert {entry: found for entry, found in outcomes.items() if found != {"hidden"}} == {}
