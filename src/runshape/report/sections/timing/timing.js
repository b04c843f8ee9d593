const { edges, firsts, phases } = data.columns;
const overTime = root.querySelector(".over-time");
const LINE_COLOURS = ["#8460c9", "#2f6fce", "#d6455d", "#1f9e7a", "#8d5b3a"];
const middles = phases.map((_, column) => (edges[column] + edges[column + 1]) / 2);
const places = phases.map((_, column) => runshape.intervalsText(firsts[column], firsts[column + 1] - 1));
const valueAxis = (text) => ({ title: { text, standoff: 6 }, rangemode: "tozero", gridcolor: "#e0e4ea", fixedrange: true });
const legend = { orientation: "h", x: 0, xanchor: "left" };

function drawOverTime() {
  const colour = (phase) => runshape.tint(data.phases[phase].colour, runshape.isDimmed("phase", phase) ? 0.2 : 1);
  const cpi = {
    type: "bar",
    x: middles,
    y: data.cpi,
    width: phases.map((_, column) => edges[column + 1] - edges[column]),
    marker: { color: phases.map(colour), line: { color: phases.map(colour), width: 0.5 } },
    hovertext: phases.map(
      (phase, column) =>
        `<b>${runshape.plain(data.phases[phase].label)}</b><br>modelled CPI ${data.cpi[column]} in ${places[column]}`,
    ),
    hoverinfo: "text",
    showlegend: false,
  };
  const events = data.events.map(({ name, values }, index) => ({
    type: "scatter",
    mode: values.length > 1 ? "lines" : "markers",
    name,
    x: middles,
    y: values,
    yaxis: "y2",
    line: { width: 1.3, color: LINE_COLOURS[index] },
    hovertext: values.map((value, column) => `${name}: ${value} per 1,000 in ${places[column]}`),
    hoverinfo: "text",
  }));
  return runshape.plot(overTime, [cpi, ...events], {
    height: 400,
    margin: { l: 56, r: 14, t: 4, b: 48 },
    uirevision: "kept",
    showlegend: true,
    legend: { ...legend, y: 0.45, yanchor: "bottom" },
    xaxis: { ...runshape.runAxis(), anchor: "y2", range: [edges[0], edges.at(-1)] },
    yaxis: { ...valueAxis("Modelled CPI"), domain: [0.56, 1] },
    yaxis2: { ...valueAxis("Per 1,000 instructions"), domain: [0, 0.44] },
  });
}

function drawCurve() {
  const chosen = runshape.selected("phase");
  root.querySelector(".whose").textContent = chosen === null ? "the whole run" : data.phases[chosen].label;
  const traces = data.curves.map((curve, index) => ({
    type: "scatter",
    mode: "lines+markers",
    name: curve.name,
    x: curve.sizes,
    y: chosen === null ? curve.run : curve.phases[chosen],
    line: { width: 1.5, color: LINE_COLOURS[index] },
  }));
  runshape.plot(root.querySelector(".curve"), traces, {
    height: 220,
    margin: { l: 56, r: 14, t: 4, b: 28 },
    showlegend: true,
    legend: { ...legend, y: 1, yanchor: "bottom" },
    xaxis: { type: "category", showgrid: false, fixedrange: true },
    yaxis: valueAxis("Per 1,000 instructions"),
  });
}

drawOverTime().then(() => runshape.selectOnClick(overTime, "phase", (hit) => phases[hit.pointIndex]));
drawCurve();
runshape.onSelect("phase", () => {
  drawOverTime();
  drawCurve();
});
