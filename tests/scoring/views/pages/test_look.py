import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from scoring.measures import Estimate
from scoring.templatetags import look


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (lambda: look.percent(0), "0.0%"),
        (lambda: look.percent(1), "100.0%"),
        (lambda: look.percent(0.99999), "99.9%"),
        (lambda: look.percent(0.00001), "0.1%"),
        (lambda: look.percent(-0.25, 0), "-25%"),
        (lambda: look.number(1234567), "1,234,567"),
        (lambda: look.signed(-0.001), "0.00"),
        (lambda: look.signed(0.05), "+0.05"),
        (lambda: look.duration(9000), "2.5 h"),
        (lambda: look.duration(-600), "-10 min"),
        (lambda: look.interval(Estimate(0.9, 0.8, 0.95, 10)), "90.0% [80.0%, 95.0%]"),
    ],
)
def test_numbers_have_one_form(shown, expected):
    assert strip_tags(shown()) == expected


@pytest.mark.parametrize("show", [look.percent, look.number, look.signed, look.duration, look.score, look.interval])
@pytest.mark.parametrize("value", [None, float("nan")])
def test_an_undefined_figure_is_shown_as_undefined(show, value):
    assert strip_tags(show(value)) == "–"
    assert 'aria-label="undefined"' in show(value)


@pytest.mark.parametrize(
    ("text", "banned"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("![chart](https://example.org/a.png)", "<img"),
        ("[link](javascript:alert(1))", "href"),
        ("|a|\n|-:|\n|1|", "style="),
    ],
)
def test_a_guide_can_neither_run_nor_load_anything(text, banned):
    html = look.markdown(f"**Rule**\n\n{text}")
    assert "<strong>Rule</strong>" in html
    assert banned not in html


def test_the_error_page_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")
