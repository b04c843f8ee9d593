const { exact, plain, tint } = runshape;
const element = root.querySelector(".plot");
const resetButton = root.querySelector(".status button");
const intervals = data.labels.length;
const noun = data.inSeconds ? "slice" : "interval";
const placeText = (at) => (data.inSeconds ? `${exact(at)} s of CPU time` : `instruction ${exact(at)}`);
const isDimmed = (phase) => runshape.isDimmed("phase", phase);
const lanes = data.phases.length;
// The names beside the plot are laid out to the same heights, in timeline.css.
const [RIBBON_PIXELS, GAP_PIXELS, AXIS_PIXELS] = [28, 8, 48];
const PIXELS_PER_COLUMN = 2;
const lanesPixels = lanes * data.lanePixels;
const plotPixels = RIBBON_PIXELS + GAP_PIXELS + lanesPixels;
const names = data.phases.map((phase) => `<b>${plain(phase.label)}</b>`);

const starts = new Float64Array(intervals + 1).fill(data.start);
data.excess.forEach((excess, i) => (starts[i + 1] = starts[i] + data.intervalLength + excess));
const wholeRun = [starts[0], starts[intervals]];
let view = wholeRun;

// The intervals in view, merged into as many columns as the plot has room for.
function columnsInView() {
  const first = Math.max(0, starts.findLastIndex((start, i) => i < intervals && start <= view[0]));
  const end = Math.max(first, starts.findLastIndex((start, i) => i < intervals && start < view[1])) + 1;
  const step = Math.ceil((end - first) / Math.max(50, element.clientWidth / PIXELS_PER_COLUMN));
  const columns = [];
  for (let from = first; from < end; from += step) {
    const to = Math.min(end, from + step);
    const length = starts[to] - starts[from];
    if (length === 0) continue;
    const counts = new Array(lanes).fill(0);
    for (let i = from; i < to; i++) counts[data.labels[i]] += starts[i + 1] - starts[i];
    columns.push({
      start: starts[from],
      shares: counts.map((count) => count / length),
      largest: counts.indexOf(Math.max(...counts)),
      text: `${runshape.intervalsText(from, to - 1, noun)}<br>from ${placeText(starts[from])}`,
    });
  }
  return { columns, step, edges: [...columns.map((column) => column.start), starts[end]] };
}

// One heat map draws every phase: a cell's whole part picks the colour, and its fraction the strength.
const shade = (phase, share) => (share > 0 ? phase + 0.05 + 0.9 * share : null);

function colourScale() {
  return data.phases.flatMap(({ colour }, phase) => [
    [phase / lanes, tint(colour, isDimmed(phase) ? 0.08 : 0.25)],
    [(phase + 0.95) / lanes, tint(colour, isDimmed(phase) ? 0.2 : 1)],
    [(phase + 1) / lanes, tint(colour, isDimmed(phase) ? 0.2 : 1)],
  ]);
}

function cellText(column, phase) {
  const share = column.shares[phase];
  const part = share < 0.01 ? "under 1% of" : share > 0.99 ? "over 99% of" : `${Math.round(100 * share)}% of`;
  return `${names[phase]}<br>${share === 0 ? "not in" : share === 1 ? "in" : part} ${column.text}`;
}

function pointsTrace() {
  return {
    type: "scatter",
    mode: "markers",
    x: data.points.map((point) => point.start + point.length / 2),
    y: data.points.map((point) => point.phase),
    text: data.points.map(
      (point) =>
        data.inSeconds
          ? `${names[point.phase]}<br>most typical: slice ${exact(point.interval)}, from ${placeText(point.start)}`
          : `${names[point.phase]}<br>simulation point: interval ${exact(point.interval)}, weight ${plain(point.share)}` +
            `<br>${exact(point.length)} instructions from ${exact(point.start)}`,
    ),
    hoverinfo: "text",
    cliponaxis: false,
    marker: {
      symbol: "diamond",
      size: Math.min(11, data.lanePixels - 6),
      color: data.points.map((point) => (isDimmed(point.phase) ? "#b4bcc8" : "#1b2330")),
      line: { color: "#fff", width: 1.5 },
    },
  };
}

function draw() {
  const { columns, step, edges } = columnsInView();
  const map = { type: "heatmap", x: edges, zmin: 0, zmax: lanes, showscale: false, hoverinfo: "text" };
  map.colorscale = colourScale();
  const ribbon = {
    ...map,
    yaxis: "y2",
    y: [0, 1],
    z: [columns.map((column) => shade(column.largest, 1))],
    text: [columns.map((column) => cellText(column, column.largest))],
  };
  const laneMap = {
    ...map,
    y: Array.from({ length: lanes + 1 }, (_, lane) => lane - 0.5),
    ygap: 3,
    z: data.phases.map((_, phase) => columns.map((column) => shade(phase, column.shares[phase]))),
    text: data.phases.map((_, phase) => columns.map((column) => cellText(column, phase))),
  };
  root.querySelector(".binning").textContent =
    step === 1
      ? `Every ${noun} in view is drawn.`
      : `Each column merges ${exact(step)} ${noun}s: the top row shows their largest phase, ` +
        `and a paler lane holds less of the column. Zoom in for single ${noun}s.`;
  resetButton.hidden = view === wholeRun;
  const fixed = { fixedrange: true, showticklabels: false, ticks: "", zeroline: false };
  return runshape.plot(element, [ribbon, laneMap, pointsTrace()], {
    height: plotPixels + AXIS_PIXELS,
    margin: { l: 8, r: 14, t: 0, b: AXIS_PIXELS },
    hoverdistance: 6,
    xaxis: { ...runshape.runAxis(data.inSeconds), range: [...view] },
    yaxis: { ...fixed, domain: [0, lanesPixels / plotPixels], range: [lanes - 0.5, -0.5], dtick: 1, gridcolor: "#e0e4ea" },
    yaxis2: { ...fixed, domain: [1 - RIBBON_PIXELS / plotPixels, 1], range: [0, 1], showgrid: false },
  });
}

function show(range) {
  const [from, to] = [Math.max(range[0], wholeRun[0]), Math.min(range[1], wholeRun[1])];
  view = from >= to || (from === wholeRun[0] && to === wholeRun[1]) ? wholeRun : [from, to];
  draw();
}

draw().then(() => {
  runshape.selectOnClick(element, "phase", (hit) =>
    hit.data.yaxis === "y2" ? Math.floor(hit.z) : Math.round(hit.y),
  );
  element.on("plotly_relayout", (change) =>
    show(change["xaxis.autorange"] || change["xaxis.range"] ? wholeRun : element.layout.xaxis.range),
  );
});
resetButton.addEventListener("click", () => show(wholeRun));
runshape.onDoubleClick(element, () => show(wholeRun));
runshape.onSelect("phase", draw);
