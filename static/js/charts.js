// Draws each `.chart` from the JSON inside it. Labels are painted on a canvas, so users' text stays text.
const charts = new Map();
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const PALETTE = ["svm", "flm", "rater", "transformer", "reference", "adjudication", "imported"];
const locale = document.documentElement.lang;
const formats = {
  percent: new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 }).format,
  number: new Intl.NumberFormat(locale, { maximumFractionDigits: 2 }).format,
};
const show = (format, value) => (value == null ? "–" : formats[format ?? "number"](value));

function axis({ label, format, type = "value", min, max }, gap) {
  return {
    type, min, max, name: label, nameLocation: "middle", nameGap: gap, scale: min == null,
    nameTextStyle: { color: colour("muted") },
    axisLabel: { color: colour("muted"), hideOverlap: true, ...(type === "value" && { formatter: (value) => show(format, value) }) },
    axisLine: { lineStyle: { color: colour("line") } },
    splitLine: { lineStyle: { color: colour("line") } },
  };
}

function plot({ kind, x, y, series, rules = [], marks = [] }) {
  const guides = {
    markLine: {
      silent: true, symbol: "none", lineStyle: { color: colour("muted"), type: "dashed" },
      label: { color: colour("muted"), position: "insideStartTop", formatter: ({ name }) => name },
      data: rules.map((rule) => ({ name: rule.label, yAxis: rule.y })),
    },
    markPoint: {
      silent: true, symbol: "circle", symbolSize: 11, itemStyle: { color: colour("ink") },
      label: { color: colour("ink"), position: "left", offset: [0, 10], fontWeight: 600, formatter: ({ name }) => name },
      data: marks.map((mark) => ({ name: mark.label, coord: [mark.x, mark.y] })),
    },
  };
  return {
    grid: { left: 56, right: 28, top: series.length > 1 ? 40 : 20, bottom: x.label ? 44 : 26 },
    legend: { show: series.length > 1, top: 0, type: "scroll", textStyle: { color: colour("ink") } },
    tooltip: { trigger: "axis", valueFormatter: (value) => show(y.format, value) },
    xAxis: axis(x, 28),
    yAxis: axis(y, 46),
    series: series.map((one, index) => ({
      type: kind, name: one.name, data: one.points, showSymbol: one.points.length < 25,
      color: colour(one.colour ?? PALETTE[index % PALETTE.length]),
      lineStyle: { width: 2, type: one.dashed ? "dashed" : "solid" },
      ...(index === 0 && guides),
    })),
  };
}

function sankey({ nodes, links }) {
  const labels = Object.fromEntries(nodes.map((node) => [node.id, node.label]));
  return {
    tooltip: { formatter: ({ data, value }) => `${labels[data.target ?? data.name]}: ${show("number", value)}` },
    series: [{
      type: "sankey", left: 4, right: 144, top: 12, bottom: 12, nodeWidth: 10, nodeGap: 16, nodeAlign: "left",
      draggable: false, layoutIterations: 0,
      label: { color: colour("ink"), textBorderWidth: 0, formatter: ({ name, value }) => `${labels[name]}  ${show("number", value)}` },
      lineStyle: { color: "target", opacity: 0.28 },
      data: nodes.map((node) => ({ name: node.id, itemStyle: { color: colour(node.colour) } })),
      links,
    }],
  };
}

function draw(element) {
  const { chart, spec } = charts.get(element);
  const option = spec.kind === "sankey" ? sankey(spec) : plot(spec);
  // ECharts' HTML tooltips need inline styles, and would parse a label as markup.
  const tooltip = {
    ...option.tooltip, renderMode: "richText", confine: true,
    backgroundColor: colour("surface"), borderColor: colour("line"), textStyle: { color: colour("ink"), fontSize: 12 },
  };
  chart.setOption({ ...option, tooltip, animation: false, textStyle: { fontFamily: getComputedStyle(element).fontFamily } }, true);
}

const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => charts.get(target)?.chart.resize()));

function refresh() {
  for (const [element, { chart }] of charts) {
    if (element.isConnected) continue;
    chart.dispose();
    sizes.unobserve(element);
    charts.delete(element);
  }
  for (const element of document.querySelectorAll(".chart")) {
    if (charts.has(element)) continue;
    const spec = JSON.parse(element.querySelector("script").textContent);
    charts.set(element, { chart: echarts.init(element), spec });
    sizes.observe(element);
    draw(element);
  }
}

refresh();
document.addEventListener("htmx:afterSwap", refresh);
document.addEventListener("themechange", () => charts.forEach((_, element) => draw(element)));
