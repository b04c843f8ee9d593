const { colour, exact, percent, phases, plain, tint } = runshape;
const intervals = data.labels.length;
const noun = data.inSeconds ? "slice" : "interval";
const placeText = (at) => (data.inSeconds ? `${exact(at)} s of CPU time` : `instruction ${exact(at)}`);
// The names beside the plot are laid out to the same heights, in timeline.css.
const [RIBBON_PIXELS, GAP_PIXELS, AXIS_PIXELS] = [28, 8, 48];
const PIXELS_PER_COLUMN = 2;
const buttons = [...root.querySelectorAll(".names [data-key]")];
const expander = root.querySelector(".expand");
const sum = (values) => values.reduce((total, value) => total + value, 0);

const starts = new Float64Array(intervals + 1).fill(data.start);
data.excess.forEach((excess, i) => (starts[i + 1] = starts[i] + data.intervalLength + excess));

let lanes, lanePixels;
// The lowest lane that holds it: its own, or else its stage's.
const laneOf = (phase) => lanes.findLastIndex((lane) => lane.phases.includes(phase));

function layOutLanes(showsPhases) {
  for (const each of buttons) each.hidden = !showsPhases && each.matches(".phase");
  lanes = buttons.filter((each) => !each.hidden).map(({ dataset: { key } }) => ({ key, ...phases.group(key) }));
  lanePixels = Math.max(17, Math.min(30, Math.floor(300 / lanes.length)));
  root.style.setProperty("--lane", `${lanePixels}px`);
  if (expander) expander.ariaPressed = showsPhases;
}

// The intervals in view, merged into as many columns as the plot has room for.
function columnsIn([left, right], width) {
  const first = Math.max(0, starts.findLastIndex((start, i) => i < intervals && start <= left));
  const end = Math.max(first, starts.findLastIndex((start, i) => i < intervals && start < right)) + 1;
  const step = Math.ceil((end - first) / Math.max(50, width / PIXELS_PER_COLUMN));
  const columns = [];
  for (let from = first; from < end; from += step) {
    const to = Math.min(end, from + step);
    const length = starts[to] - starts[from];
    if (length === 0) continue;
    const counts = new Array(data.phases).fill(0);
    for (let i = from; i < to; i++) counts[data.labels[i]] += starts[i + 1] - starts[i];
    columns.push({
      start: starts[from],
      shareOf: (some) => sum(some.map((phase) => counts[phase])) / length,
      largest: counts.indexOf(Math.max(...counts)),
      text: `${runshape.intervalsText(from, to - 1, noun)}<br>from ${placeText(starts[from])}`,
    });
  }
  return { columns, step, edges: [...columns.map((column) => column.start), starts[end]] };
}

// One heat map draws every lane: a cell's whole part picks the colour, and its fraction the strength.
const [PALEST, FULL] = [0.02, 0.95];

function shade(lane, share, selectedShare) {
  if (!share) return null;
  const strength = selectedShare ? 0.3 + 0.7 * selectedShare : 0.08 + 0.12 * share;
  return lane + Math.max(PALEST, strength >= 1 ? FULL + PALEST : FULL * strength);
}

function colourScale() {
  return lanes.flatMap((each, lane) => [
    [lane / lanes.length, tint(each.colour, 0)],
    [(lane + FULL) / lanes.length, each.colour],
    [(lane + 1) / lanes.length, each.colour],
  ]);
}

function cellText(heading, share, column) {
  return `${heading}<br>${share === 0 ? "not in" : share === 1 ? "in" : `${percent(share)} of`} ${column.text}`;
}

function lanesTrace(columns) {
  const rows = lanes.map(({ key, phases: own }, lane) => {
    const [heading, lit] = [phases.heading(key), own.filter((phase) => !phases.isDimmed(phase))];
    const shares = columns.map((column) => column.shareOf(own));
    return {
      z: columns.map((column, at) => shade(lane, shares[at], column.shareOf(lit))),
      text: columns.map((column, at) => cellText(heading, shares[at], column)),
    };
  });
  const y = Array.from({ length: lanes.length + 1 }, (_, lane) => lane - 0.5);
  return { y, ygap: 3, z: rows.map((row) => row.z), text: rows.map((row) => row.text) };
}

function ribbonTrace(columns) {
  const cell = ({ largest }) => shade(laneOf(largest), 1, phases.isDimmed(largest) ? 0 : 1);
  const text = (column) => cellText(phases.heading(column.largest), column.shareOf([column.largest]), column);
  return { yaxis: "y2", y: [0, 1], z: [columns.map(cell)], text: [columns.map(text)] };
}

function pointText(point) {
  if (data.inSeconds) return `most typical: slice ${exact(point.interval)}, from ${placeText(point.start)}`;
  const place = `${exact(point.length)} instructions from ${exact(point.start)}`;
  return `simulation point: interval ${exact(point.interval)}, weight ${plain(point.share)}<br>${place}`;
}

function pointsTrace() {
  return {
    type: "scatter",
    mode: "markers",
    x: data.points.map((point) => point.start + point.length / 2),
    y: data.points.map((point) => laneOf(point.phase)),
    text: data.points.map((point) => `${phases.heading(point.phase)}<br>${pointText(point)}`),
    hoverinfo: "text",
    cliponaxis: false,
    marker: {
      symbol: "diamond",
      size: Math.min(11, lanePixels - 6),
      color: data.points.map((point) => colour(phases.isDimmed(point.phase) ? "faint" : "ink")),
      line: { color: colour("paper"), width: 1.5 },
    },
  };
}

function figure({ width, ranges, isSaved }) {
  const { columns, step, edges } = columnsIn(ranges.xaxis, width);
  const map = { type: "heatmap", x: edges, zmin: 0, zmax: lanes.length, showscale: false, hoverinfo: "text" };
  map.colorscale = colourScale();
  if (!isSaved) {
    root.querySelector(".binning").textContent =
      step === 1
        ? `Every ${noun} in view is drawn.`
        : `Each column merges ${exact(step)} ${noun}s: the top row shows their largest phase, ` +
          `and a paler lane holds less of the column. Zoom in for single ${noun}s.`;
  }
  const lanesPixels = lanes.length * lanePixels;
  const plotPixels = RIBBON_PIXELS + GAP_PIXELS + lanesPixels;
  const fixed = { fixedrange: true, showticklabels: false, ticks: "" };
  const yaxis = { ...fixed, domain: [0, lanesPixels / plotPixels], range: [lanes.length - 0.5, -0.5] };
  yaxis.tickvals = lanes.map((_, lane) => lane);
  if (isSaved) {
    const ticktext = lanes.map(({ label }) => plain(label));
    Object.assign(yaxis, { ticktext, showticklabels: true, ticklabelstandoff: 8, automargin: "left" });
  }
  return {
    traces: [{ ...map, ...ribbonTrace(columns) }, { ...map, ...lanesTrace(columns) }, pointsTrace()],
    layout: {
      height: plotPixels + AXIS_PIXELS,
      margin: { l: 8, r: 14, t: 0, b: AXIS_PIXELS },
      hoverdistance: 6,
      xaxis: runshape.runAxis(data.inSeconds),
      yaxis,
      yaxis2: { ...fixed, domain: [1 - RIBBON_PIXELS / plotPixels, 1], range: [0, 1], showgrid: false },
    },
  };
}

layOutLanes(root.querySelectorAll(".names .stage").length < 2);
const chart = runshape.chart(root.querySelector(".plot"), {
  name: "Timeline",
  figure,
  zoom: { xaxis: [starts[0], starts[intervals]] },
  follows: ["phase"],
  selects: ["phase", (hit) => lanes[hit.data.yaxis === "y2" ? Math.floor(hit.z) : Math.round(hit.y)].key],
});
expander?.addEventListener("click", () => {
  layOutLanes(expander.ariaPressed === "false");
  chart.draw();
});
