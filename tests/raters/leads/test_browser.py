"""The leads' pages in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag
from scoring.models import Batch, Code, Item, Member, Rating, Response, User
from scoring.services.assessments.settings import configure
from tests.builders import add_responses, score
from tests.raters.leads.centre import double_coded, only
from tests.raters.work import code_all, state_of, take, waiting

pytestmark = pytest.mark.matching_only

HOSTILE = "</script><script>window.hit=1</script><img src=x onerror=window.hit=1>"
WCAG = {
    "resultTypes": ["violations"],
    "runOnly": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]},
}


def press(page, *keys):
    """The last key loads a page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def test_double_coding_through_to_adjudication_by_keyboard(
    browser_page, live_server, client, settings, assessment, lead, rater, other_rater
):
    page, name = browser_page, settings.SESSION_COOKIE_NAME

    def visit(user, path):
        page.goto("about:blank")
        client.cookies.clear()
        client.force_login(user)
        page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_server.url}])
        page.goto(f"{live_server.url}/a/trial/{path}")

    configure(assessment, actor=None, double_code_share=1)
    responses = waiting(assessment, ["it melts", "it rains", "it snows"])
    for user, codes in ((rater, "210"), (other_rater, "201")):
        visit(user, "coding/")
        for response, code in zip(responses, codes, strict=True):
            expect(page.locator("#response")).to_have_text(response.text)
            page.keyboard.press(code)
        for _ in range(200):
            if Rating.objects.filter(user=user).count() == 3:
                break
            page.wait_for_timeout(50)
    assert [state_of(response) for response in responses] == [("2", "rater"), ("", ""), ("", "")]

    visit(lead, "review/")
    expect(page.locator(".opinions .code")).to_have_text(["1", "0"])
    press(page, "s")
    expect(page.locator(".case-text")).to_have_text("it snows")
    press(page, "Numpad2")
    press(page, "Backspace")
    expect(page.locator(".case-text")).to_have_text("it snows")
    press(page, "1")
    expect(page.locator(".case-text")).to_have_text("it rains")
    press(page, "0")
    expect(page.get_by_text("No disagreements to settle")).to_be_visible()
    assert [state_of(response) for response in responses[1:]] == [("0", "adjudication"), ("1", "adjudication")]
    page.goto(f"{live_server.url}/a/trial/raters/")
    expect(page.locator(".stat-value").first).to_contain_text("33.3%")


def test_double_digit_codes_confirming_and_sending_back_by_keyboard(lead_page, assessment, rater):
    waiting(assessment, ["one", "two", "three", "four"], codes=("0", "1", "11", "12"))
    code_all(rater, "0")
    page, states = lead_page(f"review/raters/{rater.pk}/"), []
    page.on("dialog", lambda dialog: dialog.accept())
    for keys in (["1", "2"], ["1", "Enter"], ["1", "Escape", "Enter"], ["b"]):
        response = Response.objects.get(text=page.locator(".case-text").inner_text())
        press(page, *keys)
        states.append(state_of(response))
    assert states == [("12", "adjudication"), ("1", "adjudication"), ("0", "rater"), ("", "")]


def test_one_stray_key_cannot_recode_most_of_a_group(lead_page, assessment):
    add_responses(assessment, [*[("it melts", "2")] * 5, ("it melts", "0")])
    score(assessment)
    page = lead_page("review/groups/")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.keyboard.press("0")
    page.get_by_label("Tick all").focus()
    press(page, "2")
    assert set(Response.objects.values_list("code", flat=True)) == {"2"}


def test_every_page_keeps_markup_as_text_and_passes_axe(lead_page, assessment, lead, rater, other_rater):
    history = add_responses(assessment, [(HOSTILE, "1"), (HOSTILE, "0"), (f"{HOSTILE} anchor", "1")])
    anchor = history.responses.latest("pk")
    mark(only(anchor), use="anchor", explanation=HOSTILE, actor=None)
    score(assessment)
    code_all(rater)
    code_all(other_rater)
    texts = [f"{HOSTILE} {word}" for word in ("apple", "bridge", "candle")]
    disputed = double_coded(assessment, rater, other_rater, ["01", "11", "22"], texts=texts)[0]
    waiting(assessment, [f"{HOSTILE} desert"])
    flag(take(rater).pk, user=rater, comment=HOSTILE)
    Item.objects.update(key=HOSTILE, stem=HOSTILE, guide=HOSTILE, references=[HOSTILE])
    Code.objects.update(label=HOSTILE, description=HOSTILE, example=HOSTILE)
    Batch.objects.update(name=HOSTILE)
    Response.objects.update(context=HOSTILE, subgroups={HOSTILE: HOSTILE})
    User.objects.filter(pk=rater.pk).update(username=HOSTILE)
    Member.objects.filter(user=lead).update(role="coordinator")
    for path in (
        "review/",
        "review/flags/",
        "review/raters/",
        f"review/raters/{rater.pk}/",
        "review/groups/",
        f"review/responses/{disputed.pk}/",
        "raters/",
        f"raters/{rater.pk}/",
        "raters/anchors/",
        "exemplars/",
        f"exemplars/items/{anchor.subsample.item_id}/",
        f"exemplars/responses/{anchor.pk}/",
        f"batches/{disputed.batch_id}/report/",
    ):
        page = lead_page(path)
        assert HOSTILE in page.locator("main").inner_text(), path
        assert page.evaluate("[window.hit, document.querySelector('main img')]") == [None, None], path
        assert page.locator(".chart canvas").count() == page.locator(".chart").count(), path
        found = Axe().run(page, options=WCAG)
        assert not found.violations_count, f"{path}\n{found.generate_report()}"
