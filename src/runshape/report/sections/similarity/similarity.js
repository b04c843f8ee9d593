const { plain, tint } = runshape;
const element = root.querySelector(".plot");
const MARGIN = { l: 58, r: 70, t: 4, b: 48 };
const EDGE = 0.025;
const phaseCount = data.phases.length;
const wholeRun = [data.edges[0], data.edges.at(-1)];

const largest = data.firstIntervals.map((_, bin) => {
  const shares = data.phaseShares.map((row) => row[bin]);
  return shares.indexOf(Math.max(...shares));
});
const binTexts = data.firstIntervals.map((first, bin) => {
  const last = Math.min(first + data.intervalsPerBin, data.intervals) - 1;
  return `<b>${plain(data.phases[largest[bin]].label)}</b><br>${runshape.intervalsText(first, last, data.inSeconds ? "slice" : "interval")}`;
});
const column = (values) => values.map((value) => [value]);

const matrix = {
  type: "heatmap",
  x: data.edges,
  y: data.edges,
  z: data.distances,
  zmin: 0,
  zmax: data.palest,
  colorscale: [[0, "#101c36"], [0.3, "#3a5c8f"], [0.65, "#a3bad6"], [1, "#f6f9fc"]],
  colorbar: { title: { text: "Distance", side: "right" }, thickness: 10, len: 0.5, outlinewidth: 0, xpad: 2 },
  hovertemplate: data.inSeconds
    ? "distance %{z}<br>between %{x:.4~r} and %{y:.4~r} s of CPU time<extra></extra>"
    : "distance %{z}<br>between instructions %{x:.4~s} and %{y:.4~s}<extra></extra>",
};

function edgeTraces() {
  const colorscale = data.phases.flatMap(({ colour }, phase) => {
    const shown = tint(colour, runshape.isDimmed("phase", phase) ? 0.2 : 1);
    return [[phase / phaseCount, shown], [(phase + 1) / phaseCount, shown]];
  });
  const edge = { type: "heatmap", zmin: -0.5, zmax: phaseCount - 0.5, colorscale, showscale: false, hoverinfo: "text" };
  return [
    { ...edge, yaxis: "y2", x: data.edges, y: [0, 1], z: [largest], text: [binTexts] },
    { ...edge, xaxis: "x2", x: [0, 1], y: data.edges, z: column(largest), text: column(binTexts) },
  ];
}

// White over each row, the thicker the less it holds of the chosen phase.
function veilTrace(chosen) {
  return {
    type: "heatmap",
    x: wholeRun,
    y: data.edges,
    z: column(data.phaseShares[chosen]),
    zmin: 0,
    zmax: Math.max(...data.phaseShares[chosen]) || 1,
    colorscale: [[0, "rgba(255,255,255,0.8)"], [1, "rgba(255,255,255,0)"]],
    showscale: false,
    hoverinfo: "skip",
  };
}

function draw() {
  const chosen = runshape.selected("phase");
  const axis = () => runshape.runAxis(data.inSeconds);
  const edgeAxis = () => ({ visible: false, fixedrange: true, range: [0, 1], domain: [1 - EDGE, 1] });
  const side = Math.max(120, element.clientWidth - MARGIN.l - MARGIN.r);
  return runshape.plot(element, [matrix, ...edgeTraces(), ...(chosen === null ? [] : [veilTrace(chosen)])], {
    height: side + MARGIN.t + MARGIN.b,
    margin: { ...MARGIN, autoexpand: false },
    uirevision: "keep the zoom",
    xaxis: { ...axis(), domain: [0, 1 - 1.3 * EDGE], range: [...wholeRun] },
    yaxis: { ...axis(), domain: [0, 1 - 1.3 * EDGE], range: wholeRun.toReversed() },
    xaxis2: edgeAxis(),
    yaxis2: edgeAxis(),
  });
}

draw().then(() => {
  runshape.selectOnClick(element, "phase", (hit) =>
    hit.curveNumber === 0 ? largest[data.edges.findLastIndex((edge) => edge <= hit.y)] : hit.z,
  );
  // Plotly follows the window's width; the height must follow too for the matrix to stay square.
  element.on("plotly_relayout", (change) => change.autosize && draw());
});
runshape.onDoubleClick(element, () =>
  Plotly.relayout(element, { "xaxis.range": [...wholeRun], "yaxis.range": wholeRun.toReversed() }),
);
runshape.onSelect("phase", draw);
