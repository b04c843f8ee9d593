const { phases } = runshape;
const MARGIN = { l: 58, r: 62, t: 4, b: 48 };
const EDGE = 0.025;
const VEIL_PIXELS = 4000;
const phaseCount = data.phaseShares.length;
const wholeRun = [data.edges[0], data.edges.at(-1)];
const runLength = wholeRun[1] - wholeRun[0];

const largest = data.firstIntervals.map((_, bin) => {
  const shares = data.phaseShares.map((row) => row[bin]);
  return shares.indexOf(Math.max(...shares));
});
const binTexts = data.firstIntervals.map((first, bin) => {
  const last = Math.min(first + data.intervalsPerBin, data.intervals) - 1;
  return `${phases.heading(largest[bin])}<br>${runshape.intervalsText(first, last, data.inSeconds ? "slice" : "interval")}`;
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

const colorscale = data.phaseShares.flatMap((_, phase) =>
  [phase, phase + 1].map((end) => [end / phaseCount, phases.group(phase).colour]),
);
const edge = { type: "heatmap", zmin: -0.5, zmax: phaseCount - 0.5, colorscale, showscale: false, hoverinfo: "text" };
const traces = [
  matrix,
  { ...edge, yaxis: "y2", x: data.edges, y: [0, 1], z: [largest], text: [binTexts] },
  { ...edge, xaxis: "x2", x: [0, 1], y: data.edges, z: column(largest), text: column(binTexts) },
];

// The paper's colour over each bin, the thicker the less it holds of the selection.
function veilPicture(isOverRows) {
  const own = phases.chosen()?.phases ?? [];
  const shares = largest.map((_, bin) => own.reduce((total, phase) => total + data.phaseShares[phase][bin], 0));
  const most = Math.max(...shares) || 1;
  const size = isOverRows ? { width: 1, height: VEIL_PIXELS } : { width: VEIL_PIXELS, height: 1 };
  const context = Object.assign(document.createElement("canvas"), size).getContext("2d");
  const pixels = data.edges.map((at) => Math.round((VEIL_PIXELS * (at - wholeRun[0])) / runLength));
  shares.forEach((share, bin) => {
    const [start, length] = [pixels[bin], pixels[bin + 1] - pixels[bin]];
    context.fillStyle = runshape.veil(own.length ? 0.8 * (1 - share / most) : 0);
    context.fillRect(...(isOverRows ? [0, start, 1, length] : [start, 0, length, 1]));
  });
  return context.canvas.toDataURL();
}

// As a trace, a veil would make Plotly draw the whole matrix again, which takes half a second.
function veils() {
  const overRows = { xref: "paper", x: 0, sizex: 1, yref: "y", y: wholeRun[0], sizey: runLength };
  const overTopEdge = { xref: "x", x: wholeRun[0], sizex: runLength, yref: "paper", y: 1, sizey: EDGE };
  return [overRows, overTopEdge].map((box) => ({ ...box, sizing: "stretch", source: veilPicture(box === overRows) }));
}

function figure({ width }) {
  const axis = () => ({ ...runshape.runAxis(data.inSeconds), domain: [0, 1 - 1.3 * EDGE] });
  const edgeAxis = () => ({ visible: false, fixedrange: true, range: [0, 1], domain: [1 - EDGE, 1] });
  return {
    traces,
    layout: {
      images: veils(),
      height: Math.max(120, width - MARGIN.l - MARGIN.r) + MARGIN.t + MARGIN.b,
      margin: { ...MARGIN, autoexpand: false },
      xaxis: axis(),
      yaxis: axis(),
      xaxis2: edgeAxis(),
      yaxis2: edgeAxis(),
    },
  };
}

const phaseAt = (hit) => (hit.curveNumber === 0 ? largest[data.edges.findLastIndex((edge) => edge <= hit.y)] : hit.z);
runshape.chart(root.querySelector(".plot"), {
  name: "Similarity",
  figure,
  zoom: { xaxis: wholeRun, yaxis: wholeRun.toReversed() },
  follows: ["phase"],
  selects: ["phase", phaseAt],
});
