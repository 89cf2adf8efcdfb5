from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from scoring.models import Item, Subsample
from scoring.services.assessments.items import Picture, set_stimulus
from tests.builders import add_member
from tests.raters.screen import shows
from tests.raters.work import distinct, waiting

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_tablet_has_the_codes_at_hand_and_a_phone_loses_nothing_off_its_edge(assessment, open_screen, browser_page):
    texts = distinct(3)
    batch = waiting(assessment, texts, codes="012345")[0].batch
    add_member(assessment, "rater", "coordinator")
    add_member(assessment, "colleague", "rater")
    Item.objects.update(stem="Why? " * 500, guide="Give credit.\n\n" * 99)
    Item.objects.get().codes.update(description="Names the cause.")
    Image.new("RGB", (900, 1200)).save(picture := BytesIO(), "PNG")
    set_stimulus(Item.objects.get(), picture=Picture(picture.getvalue(), "image/png"), actor=None)
    browser_page.set_viewport_size({"width": 768, "height": 1024})
    page = open_screen()
    shows(page, texts[0])
    page.click("[data-code='0']")
    shows(page, texts[1])
    looks = "all => all.map(one => [one.offsetTop, getComputedStyle(one).backgroundColor])"
    rows, colours = zip(*page.locator(".code-button").evaluate_all(looks), strict=True)
    assert ([rows.count(row) for row in set(rows)], len(set(colours))) == ([3, 3], 1)
    for part in ("#recent-list", ".guide-codes"):
        expect(page.locator(part)).to_be_in_viewport()
    page.click(".stimulus")
    assert page.locator("#picture").bounding_box()["width"] > 700

    site = page.url.removesuffix("coding/")
    page.set_viewport_size({"width": 375, "height": 812})
    page.goto(f"{site}items/subsamples/{Subsample.objects.get().pk}/")
    page.click(".actions summary")
    expect(page.locator(".actions .menu-list")).to_be_in_viewport(ratio=1)
    widest = "all => Math.max(...all.map(one => one.getBoundingClientRect().right))"
    for path in ("activity/", f"batches/{batch.pk}/report/"):
        page.goto(site + path)
        assert 0 < page.locator("main td").evaluate_all(widest) <= 375
    page.goto(site + "responses/")
    assert page.locator(".results td", has_text=texts[0]).bounding_box()["width"] > 200


@pytest.mark.parametrize("language", ["de", "ar"])
def test_on_a_phone_the_bar_is_short_and_the_guides_codes_stand_in_line(
    assessment, open_screen, browser_page, language
):
    waiting(assessment, ["only"])
    Item.objects.get().codes.filter(value="1").update(example="It melts.")
    browser_page.set_viewport_size({"width": 375, "height": 740})
    page = open_screen(language)
    shows(page, "only")
    assert page.locator(".coding-bar").bounding_box()["height"] < 130
    lefts = page.locator(".guide-codes dt").evaluate_all("all => all.map(one => one.getBoundingClientRect().left)")
    assert len(set(lefts)) == 1
