from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from scoring.measures import Estimate
from scoring.studies.reports.charts import Axis, bar_chart, line_chart, scatter_chart, share_chart, strip_chart
from scoring.studies.reports.rendering import render_report
from scoring.studies.reports.report import Headline, Report, Section, Table, decimal, percent

MARKUP = '"><script>x</script>'


def charts(name, values):
    axis = Axis(name)
    return [
        line_chart(name, {name: [(v, v) for v in values], "b": []}, axis, axis, rule=(name, 0.9), marks=[(name, 0, 0)]),
        scatter_chart(name, {name: [(name, v, v) for v in values], "b": []}, axis, axis),
        bar_chart(name, {f"{name}{v}": Estimate(v, v, v, 1) for v in [*values, None]}, axis, note=name),
        strip_chart(name, {name: [(name, v) for v in values]}, axis),
        share_chart(name, {name: [0.5, 0.5], "empty": [None, None]}, [name, "b"]),
    ]


def test_users_text_stays_text_and_the_page_loads_nothing():
    blocks = [MARKUP, Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP), *charts(MARKUP, [0.2, 0.7])]
    report = Report(MARKUP, MARKUP, [Headline(*[MARKUP] * 3)], [Section(MARKUP, blocks)], {MARKUP: MARKUP}, [MARKUP])
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(render_report(report))
    assert MARKUP in texts
    assert "script" not in {tag for tag, _ in tags}
    links = [attributes.get("href") or attributes.get("src") for _, attributes in tags]
    assert all(link.startswith(("#", "data:")) for link in links if link)


@pytest.mark.parametrize("values", [[], [1.0], [0.0, 0.0], [-3.0, 250_000.0], [0.95, 0.950001], [-2.0]])
def test_charts_draw_any_range_inside_their_frame(values):
    for chart in charts("name", values):
        for element in ElementTree.fromstring(chart.svg).iter():
            assert all(0 <= float(element.get(name, 0)) <= 860 for name in ("x", "y", "cx", "cy", "x1", "x2", "width"))


def test_rounding_never_claims_perfection_or_a_negative_zero():
    assert [percent(share) for share in (1, 0.9999, 0.0001, 0, None)] == ["100.0%", ">99.9%", "<0.1%", "0.0%", "–"]
    assert decimal(-0.0001) == "0.000"
