from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from scoring.measures import Estimate
from scoring.studies.reports.charts import (
    Axis,
    bar_chart,
    flow_chart,
    line_chart,
    scatter_chart,
    share_chart,
    strip_chart,
)
from scoring.studies.reports.rendering import render_report
from scoring.studies.reports.report import Headline, Report, ReportTable, Section, decimal, percent

MARKUP = '"><script>$\\x$</script>'


def charts(name, values):
    axis = Axis(name)
    return [
        line_chart(name, {name: [(v, v) for v in values], "b": []}, axis, axis, rule=(name, 0.9), marks=[(name, 0, 0)]),
        scatter_chart(name, {name: [(name, v, v) for v in values], "b": []}, axis, axis),
        bar_chart(name, {f"{name}{v}": Estimate(v, v, v, 1) for v in [*values, None]}, axis, note=name),
        strip_chart(name, {name: [(name, v) for v in values]}, axis),
        share_chart(name, {name: [0.5, 0.5], "empty": [None, None]}, [name, "b"]),
        flow_chart(name, {name: 0, "b": 3}, [name, "b"]),
    ]


def test_users_text_stays_text_and_the_page_loads_nothing():
    blocks = [MARKUP, ReportTable(MARKUP, [MARKUP], [[MARKUP]], MARKUP), *charts(MARKUP, [0.2, 0.7])]
    report = Report(MARKUP, MARKUP, [Headline(*[MARKUP] * 3)], [Section(MARKUP, blocks)], {MARKUP: MARKUP}, [MARKUP])
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(render_report(report))
    assert MARKUP in texts
    assert "script" not in {tag for tag, _ in tags}
    links = [attributes.get("href") or attributes.get("xlink:href") or attributes.get("src") for _, attributes in tags]
    ids = [attributes["id"] for tag, attributes in tags if tag == "g" and "id" in attributes]
    assert not ids
    assert all(link.startswith(("#", "data:")) for link in links if link)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [MARKUP, "<b>$x$", "سؤال", "水", "_first"])
def test_charts_keep_any_name_as_text(name):
    for chart in charts(name, [0.2]):
        assert any(name in text for text in ElementTree.fromstring(chart.svg).itertext())


@pytest.mark.parametrize("values", [[], [1.0], [0.0, 0.0], [-3.0, 250_000.0], [0.95, 0.950001], [-2.0]])
def test_points_of_any_range_lie_inside_the_frame_and_are_named(values):
    for axis in (Axis("x"), Axis("x", high=max([1, *values]))):
        svg = ElementTree.fromstring(strip_chart("", {"row": [("q1", value) for value in values]}, axis).svg)
        width, places = float(svg.get("viewBox").split()[2]), [float(dot.get("x")) for dot in svg.iterfind(".//{*}use")]
        assert places == sorted(places)
        assert all(0 <= place <= width for place in places)
        assert [title.text for title in svg.iterfind(".//{*}title")] == [f"q1: {decimal(value)}" for value in values]


def test_the_same_figures_give_the_same_file():
    assert charts("name", [0.2]) == charts("name", [0.2])


def test_rounding_never_claims_perfection_or_a_negative_zero():
    assert [percent(share) for share in (1, 0.9999, 0.0001, 0, None)] == ["100.0%", ">99.9%", "<0.1%", "0.0%", "–"]
    assert decimal(-0.0001) == "0.000"
