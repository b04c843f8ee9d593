const { phases, titled } = runshape;
const { edges, firsts, phases: largest } = data.columns;
const LINE_COLOURS = ["#8460c9", "#3d7fe0", "#d6455d", "#1f9e7a", "#b07a50"];
const NARROW_PIXELS = 640;
const middles = largest.map((_, column) => (edges[column] + edges[column + 1]) / 2);
const places = largest.map((_, column) => runshape.intervalsText(firsts[column], firsts[column + 1] - 1));
const valueAxis = (text) => ({ ...titled(text), rangemode: "tozero", fixedrange: true });

// One filled outline for each phase draws far faster than a bar for each column.
function cpiTraces() {
  return [...Map.groupBy(largest.keys(), (column) => largest[column])].map(([phase, columns]) => ({
    type: "scatter",
    mode: "lines",
    x: columns.flatMap((column) => [edges[column], edges[column], edges[column + 1], edges[column + 1]]),
    y: columns.flatMap((column) => [0, data.cpi[column], data.cpi[column], 0]),
    fill: "toself",
    fillcolor: phases.colour(phase),
    line: { width: 0, simplify: false },
    hoverinfo: "skip",
    showlegend: false,
  }));
}

const cpiHover = {
  type: "scatter",
  mode: "none",
  x: middles,
  y: data.cpi,
  text: largest.map((phase, column) => `${phases.heading(phase)}<br>modelled CPI ${data.cpi[column]} in ${places[column]}`),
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
  hovertemplate: `${name}: %{y} per 1,000<extra></extra>`,
}));

function overTime({ width }) {
  return {
    traces: [...cpiTraces(), cpiHover, ...events],
    layout: {
      height: width < NARROW_PIXELS ? 480 : 420,
      margin: { l: 56, r: 14, t: 4, b: width < NARROW_PIXELS ? 150 : 84 },
      hovermode: "x",
      hoverdistance: -1,
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" },
      xaxis: { ...runshape.runAxis(), anchor: "y2" },
      yaxis: { ...valueAxis("Modelled CPI"), domain: [0.54, 1] },
      yaxis2: { ...valueAxis("Per 1,000 instructions"), domain: [0, 0.48] },
    },
  };
}

function missCurve() {
  const key = runshape.selected("phase");
  const traces = data.curves.map((curve, index) => ({
    type: "scatter",
    mode: "lines+markers",
    name: curve.name,
    x: curve.sizes,
    y: curve.groups[key] ?? curve.run,
    line: { width: 1.5, color: LINE_COLOURS[index] },
  }));
  const xaxis = { ...titled("Cache size, in bytes"), type: "category", showgrid: false, fixedrange: true };
  const frame = { height: 250, margin: { l: 56, r: 14, t: 4, b: 44 }, ...runshape.legendOnTop };
  return { traces, layout: { ...frame, xaxis, yaxis: valueAxis("Per 1,000 instructions") } };
}

runshape.chart(root.querySelector(".over-time"), {
  name: "Modelled CPI and misses",
  figure: overTime,
  zoom: { xaxis: [edges[0], edges.at(-1)] },
  follows: ["phase"],
  selects: ["phase", (hit) => largest[hit.pointIndex]],
});
runshape.chart(root.querySelector(".curve"), { name: "Misses by cache size", figure: missCurve, follows: ["phase"] });
runshape.onSelect("phase", () => (root.querySelector(".whose").textContent = phases.chosen()?.label ?? "the whole run"));
