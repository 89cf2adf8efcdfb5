from statistics import median

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from raters.models import Flag
from raters.services.qualification.exemplars import mark
from raters.services.qualification.judging import set_rules
from raters.services.queue.coding import give_code
from scoring.models import Code, Item, Rating, Response
from tests.builders import PASSWORD, add_member, add_responses
from tests.raters.screen import assert_accessible, code, codes, forget_network_errors, press, says, shows
from tests.raters.work import distinct, take, waiting

pytestmark = pytest.mark.django_db(transaction=True)
MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"


def test_a_rater_codes_corrects_skips_and_flags_by_keyboard_alone(assessment, open_screen):
    waiting(assessment, ["0", "second", "hard", MARKUP, "last"])
    waiting(assessment, ["elsewhere"], item=MARKUP)
    Response.objects.filter(text="second").update(context="Option B")
    Item.objects.update(stem=MARKUP, guide=f"**Credit** {MARKUP}")
    page = open_screen()
    code(page, "0", "0")
    says(page, "Option B")
    code(page, "second", "7")
    says(page, "no such code")
    code(page, "second", "1")
    code(page, "hard", "Backspace")
    code(page, "second", "2")
    code(page, "hard", "s")
    code(page, MARKUP, "f")
    page.keyboard.type("1 or 2? see f")
    press(page, key="Enter", isComposing=True)
    assert_accessible(page)
    page.keyboard.press("Enter")
    code(page, "last", "?")
    says(page, "The number row and the number pad")
    code(page, "last", "1", "Escape", "Numpad2")
    says(page, "Next item")
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    code(page, "elsewhere", "0")
    says(page, "Next item")
    page.keyboard.press("Enter")
    shows(page, "hard")
    expect(page.locator("#guide strong")).to_have_text("Credit")
    assert page.locator("#coding :is(img, script)").count() == 0
    assert_accessible(page)
    code(page, "hard", "1")
    says(page, "All done")
    assert codes(page) == ["0", "2", "1", "", "2", "0"]
    assert Flag.objects.get().comment == "1 or 2? see f"

    page.reload()
    says(page, "All done")
    page.keyboard.press("Backspace")
    code(page, "hard", "0")
    assert codes(page)[2] == "0"


def test_every_layout_types_codes_and_nothing_else_does(assessment, open_screen):
    texts = distinct(8)
    waiting(assessment, texts, codes=("00", "1", "11", "2", "-99"))
    Code.objects.create(item=Item.objects.get(), value="r", missing="not_reached")
    page = open_screen()
    shows(page, texts[0])
    for ignored in ({"isComposing": True}, {"keyCode": 229}, {"repeat": True}, {"ctrlKey": True}):
        press(page, key="2", code="Digit2", **ignored)
    press(page, key="@", code="Digit2", shiftKey=True)
    layouts = [("é", "Digit2"), ("٢", "Digit2"), ("ArrowDown", "Numpad2"), ("ق", "KeyR")]
    for text, (key, place) in zip(texts, layouts, strict=False):
        shows(page, text)
        press(page, key=key, code=place)
    code(page, texts[4], "0", "0")
    code(page, texts[5], "1", "1")
    code(page, texts[6], "1", "Enter")
    code(page, texts[7], "0", "Backspace", "-", "9", "9")
    assert codes(page) == ["2", "2", "2", "r", "00", "11", "1", "-99"]


def test_the_next_response_is_there_without_a_network_and_no_code_is_lost(assessment, open_screen):
    texts = distinct(4)
    waiting(assessment, texts)
    page = open_screen()
    shows(page, texts[0])
    page.context.set_offline(True)
    code(page, texts[0], "0")
    code(page, texts[1], "1")
    shows(page, texts[2])
    says(page, "Not yet saved: 2")
    storage = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "omethi.unsaved" in storage
    assert not any(text in storage for text in texts)
    page.context.set_offline(False)
    assert codes(page) == ["0", "1", "", ""]

    page.route("**/sync/", lambda route: route.abort())
    code(page, texts[2], "2")
    says(page, "No connection")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    says(page, "Not yet saved: 1")
    page.unroute("**/sync/")
    shows(page, texts[3])
    assert codes(page) == ["0", "1", "2", ""]
    forget_network_errors(page)


def test_an_expired_login_loses_no_code_and_back_then_opens_the_last(assessment, open_screen):
    waiting(assessment, ["first", "second", "third"])
    page = open_screen()
    shows(page, "first")
    code(page, "first", "0")
    says(page, "All saved")
    Session.objects.all().delete()
    code(page, "second", "2")
    says(page, "You are no longer signed in")
    page.get_by_role("link", name="Sign in").click()
    page.fill("[name=username]", "rater")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    code(page, "third", "Backspace")
    expect(page.locator("#today")).to_have_text("2")
    code(page, "second", "1")
    assert codes(page) == ["0", "1", ""]


def test_a_changed_guide_stops_the_rater_and_shows_their_last_response_again(assessment, open_screen):
    waiting(assessment, ["first", "second"])
    page = open_screen()
    shows(page, "first")
    # Hold back the poll, so that the change meets a code that is already on its way.
    page.context.set_offline(True)
    Item.objects.update(guide="Rain now earns credit.")
    page.keyboard.press("0")
    page.context.set_offline(False)
    says(page, "The guide has changed")
    expect(page.locator(".guide-changes ins")).to_have_text("Rain now earns credit.")
    page.keyboard.press("2")
    assert codes(page) == ["0", ""]
    assert Rating.objects.get().guide_version == 1
    page.keyboard.press("Enter")
    code(page, "first", "1")
    shows(page, "second")
    assert codes(page) == ["1", ""]
    forget_network_errors(page)


def test_practice_and_a_set_lead_to_live_work_which_others_may_hold(assessment, open_screen, other_rater, lead):
    waiting(assessment, ["theirs", "live"])
    held = take(other_rater)
    for use in ("practice", "qualifying"):
        batch = add_responses(assessment, [(f"for {use}", "2")])
        mark(batch.responses.all(), use=use, explanation="It names the cause.", actor=lead)
    set_rules(Item.objects.get(), required=True, set_size=1, actor=lead)
    page = open_screen()
    for message, text in [("you will see the right code", "for practice"), ("It names the cause.", None)]:
        says(page, message)
        page.keyboard.press("Enter")
        if text:
            code(page, text, "0")
    says(page, "decide whether you may code")
    page.keyboard.press("Enter")
    says(page, "All saved")
    # The server judges the set, and its reply is lost.
    page.route("**/sync/", lambda route: (route.fetch(), route.abort()), times=1)
    code(page, "for qualifying", "0")
    for message in ("You did not pass this set", "This is your last attempt"):
        says(page, message)
        page.keyboard.press("Enter")
    code(page, "for qualifying", "2")
    for message in ("You have qualified", "your codes count"):
        says(page, message)
        page.keyboard.press("Enter")
    code(page, "live", "1")
    says(page, "The rest is held by others")
    give_code(held.pk, user=other_rater, code="0")
    page.reload()
    says(page, "All done")
    forget_network_errors(page)


def test_a_rater_switches_item_and_reaches_their_account_in_german(assessment, open_screen):
    waiting(assessment, ["first"])
    waiting(assessment, ["elsewhere"], item="q2")
    page = open_screen("de")
    shows(page, "first")
    page.get_by_role("button", name="Item wechseln").click()
    says(page, "Englisch")
    page.get_by_role("button", name="q2").click()
    shows(page, "elsewhere")
    page.locator("summary", has_text="rater").click()
    page.get_by_role("link", name="Passwort ändern").click()
    page.wait_for_url("**/password/")
    assert_accessible(page)
    page.locator("summary", has_text="rater").click()
    page.get_by_role("button", name="Abmelden").click()
    says(page, "Passwort vergessen?")
    assert_accessible(page)


def test_an_arabic_rater_has_a_mirrored_page_that_works_by_touch(assessment, rater, open_screen, browser_page):
    add_member(assessment, "rater", "rater", ["ar"])
    arabic, latin = "يتبخر الماء (H2O) عند 100 درجة.", "H2O evaporates."
    waiting(assessment, [arabic, latin], language="ar")
    browser_page.set_viewport_size({"width": 768, "height": 1024})
    page = open_screen("ar")
    shows(page, arabic)
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    expect(page.locator("#response")).to_have_attribute("lang", "ar")
    expect(page.locator("#response")).to_have_css("direction", "rtl")
    says(page, "تم حفظ الكل")
    first, last = (page.locator(f"[data-code='{value}']").bounding_box() for value in "02")
    assert first["x"] > last["x"]
    assert first["height"] >= 44
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    page.click("[data-code='0']")
    shows(page, latin)
    expect(page.locator("#response")).to_have_css("direction", "ltr")
    code(page, latin, "Enter", "ArrowRight")
    shows(page, arabic)
    says(page, "تم حفظ الكل")
    assert list(Response.objects.order_by("pk").values_list("code", flat=True)) == ["0", ""]


def test_the_next_response_shows_in_the_first_frame_after_a_key(assessment, open_screen):
    """From the key's event to the first frame that holds the next text. `pytest -s` prints the times."""
    texts = distinct(12)
    waiting(assessment, texts)
    page = open_screen()
    page.evaluate("""() => {
        window.times = [];
        addEventListener("keydown", ({timeStamp}) => requestAnimationFrame(() => {
            times.push([document.getElementById("response").innerText, performance.now() - timeStamp]);
        }));
    }""")
    for text in texts[:-1]:
        says(page, "All saved")
        code(page, text, "1")
    page.wait_for_function("() => times.length === 11")
    shown, times = zip(*page.evaluate("times"), strict=True)
    print(f"median {median(times):.0f} ms, slowest {max(times):.0f} ms")
    assert list(shown) == texts[1:]
    # Other processes can only add to a time, so the fastest is the one that shows the page's own cost.
    assert min(times) < 50


def test_the_count_falls_after_a_hidden_check_as_after_any_response(assessment, lead, open_screen):
    waiting(assessment, distinct(8))
    mark(add_responses(assessment, [("the check", "1")]).responses.all(), use="check", actor=lead)
    set_rules(Item.objects.get(), check_share=1, actor=lead)
    page = open_screen()
    shows(page, "the check")
    for left in range(8, 4, -1):
        says(page, "All saved")
        expect(page.locator("#left")).to_have_text(str(left))
        page.keyboard.press("1")
