import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse

from raters.models import Exemplar
from scoring.models import Assessment, Batch, Code, Item, Job, Response, Subsample
from scoring.services.coding.ratings import record_rating
from tests.builders import PASSWORD, add_responses, score

pytestmark = pytest.mark.matching_only

MARKUP = '</script><script>alert(1)</script><img id="markup" src=x>'
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


@pytest.fixture
def page(browser_page, live_server, admin, delivery):
    browser_page.goto(live_server.url)
    browser_page.get_by_label("Username").fill("admin")
    browser_page.get_by_label("Password").fill(PASSWORD)
    browser_page.get_by_role("button", name="Sign in").click()
    browser_page.wait_for_url(f"{live_server.url}/")
    return browser_page


def test_every_page_is_accessible_and_keeps_users_text_as_text(page, live_server, assessment, subsample, rater):
    batch = add_responses(assessment, [(MARKUP, "1")] * 3 + [(MARKUP, "")] * 12)
    Assessment.objects.update(name=MARKUP)
    Item.objects.update(key=MARKUP, domain=MARKUP, stem=MARKUP, guide=MARKUP)
    Code.objects.update(label=MARKUP, example=MARKUP)
    Batch.objects.update(name=MARKUP)
    batch.responses.update(subgroups={MARKUP: MARKUP})
    score(assessment)
    Job.objects.create(assessment=assessment, kind="score", target="x", state="failed", title=MARKUP, error=MARKUP)
    Subsample.objects.update(held=True)
    plain = ("assessment", "fairness", "items", "responses", "members", "plan", "settings", "history", "jobs")
    with_id = {
        "item": subsample.item_id,
        "subsample": subsample.pk,
        "wording": subsample.pk,
        "response": Response.objects.last().pk,
        "close_batch": batch.pk,
        "member": rater.memberships.get().pk,
    }
    paths = [reverse(name) for name in ("home", "users", "all_activity")]
    paths += [reverse(name, args=["trial"]) for name in plain]
    paths += [reverse(name, args=["trial", pk]) for name, pk in with_id.items()]
    for position, path in enumerate(paths):
        page.emulate_media(color_scheme="dark" if position % 2 else "light")
        assert page.goto(live_server.url + path).ok
        assert "<script>alert(1)" in page.inner_text("body"), path
        assert page.locator("#markup").count() == 0, path
        result = Axe().run(page, options=WCAG)
        assert result.violations_count == 0, f"{path}\n{result.generate_report()}"


def test_the_overview_follows_the_raters_and_tells_of_an_expired_login(page, live_server, delivery, rater):
    page.goto(live_server.url + reverse("assessment", args=["trial"]))
    assert page.locator("#heat-map td").inner_text() == "2"
    record_rating(delivery.responses.get(text="no idea").pk, user=rater, code="0")
    page.locator("#heat-map td", has_text="1").wait_for()
    page.locator(".chart canvas").first.wait_for()
    page.context.clear_cookies()
    page.locator("#connection-lost").wait_for()
    assert page.get_by_label("Password").count() == 0


def test_a_job_that_ends_does_not_reload_the_page_over_a_changed_form(page, live_server, assessment):
    job = Job.objects.create(assessment=assessment, kind="export", title="out.csv", queue="quick")
    page.goto(live_server.url + reverse("exports", args=["trial"]))
    page.get_by_label("Format").select_option("xlsx")
    page.wait_for_event("response")
    Job.objects.filter(pk=job.pk).update(state="failed", error="It ended.")
    page.get_by_text("It ended.").wait_for()
    assert page.get_by_label("Format").input_value() == "xlsx"


def test_sending_one_form_asks_before_it_drops_anothers_typing(page, live_server, subsample):
    code = Code.objects.get(value="0")
    page.goto(live_server.url + reverse("item_code", args=["trial", code.item_id, code.pk]))
    page.on("dialog", lambda box: box.accept() if box.type == "confirm" else box.dismiss())
    page.get_by_label("Description").press_sequentially("Typed")
    page.get_by_label("Merge into").select_option(index=1)
    with page.expect_event("dialog", lambda box: box.type == "beforeunload"):
        page.get_by_role("button", name="Merge").click(no_wait_after=True)
    assert page.get_by_label("Description").input_value() == "Typed"
    assert not Code.objects.filter(retired=True).exists()


def test_a_form_acts_once_and_outlives_a_sign_in_in_another_tab(page, live_server, assessment, subsample, admin):
    add_responses(assessment, [(f"text {number}", "1") for number in range(9)])
    page.goto(live_server.url + reverse("item_exemplars", args=["trial", subsample.item_id]))
    page.get_by_label("How many").fill("2")
    page.get_by_role("button", name="Draw").dblclick(delay=40)
    page.get_by_text("Marked 2 responses").wait_for()

    page.goto(live_server.url + reverse("tokens"))
    page.get_by_label("What it is for").fill("Platform")
    page.get_by_role("button", name="Create token").click()
    page.get_by_text("Your new token").wait_for()
    assert page.reload().request.method == "GET"
    assert (Exemplar.objects.count(), admin.tokens.count()) == (2, 1)

    other = page.context.new_page()
    other.goto(live_server.url + reverse("login"))
    other.get_by_label("Username").fill("ADMIN")
    other.get_by_label("Password").fill(PASSWORD)
    other.get_by_role("button", name="Sign in").click()
    other.wait_for_url(f"{live_server.url}/")
    other.close()
    page.locator("summary", has_text="admin").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/login/")
