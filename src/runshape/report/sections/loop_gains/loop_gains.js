const { colour, element, phases, plain, worded } = runshape;
const COLOURS = { proven: "#25a05a", observed: "#3d7fe0", unknown: "#c98a12", no: "#d6455d" };
const LEAST_SHARE = 1e-4;
const NARROW_PIXELS = 520;
const FRAME = { height: 340, margin: { l: 58, r: 14, t: 28, b: 48 }, ...runshape.legendOnTop };
const rows = [...root.querySelectorAll("tbody tr")];
const byKey = new Map(data.loops.map((loop) => [loop.key, loop]));
const isInPhase = (loop) => phases.includesAny(loop.phases);

function chosenLoop() {
  const first = byKey.get(data.first);
  return byKey.get(runshape.selected("loop")) ?? [first, ...data.loops].find(isInPhase) ?? first;
}

function logAxis(title, least, most, text) {
  const decades = Math.log10(most / least);
  const steps = decades > 3 ? [1] : [1, 2, 5];
  const tickvals = Array.from({ length: 14 }, (_, power) => steps.map((step) => step * 10 ** (power - 7))).flat();
  const ticktext = tickvals.map((value) => text(Number(value.toPrecision(1))));
  const range = [Math.log10(least), Math.log10(most)];
  return { ...runshape.titled(title), type: "log", range, tickvals, ticktext, fixedrange: true };
}

// Amdahl's law: the share at which each speed-up gives the program this gain.
function contour(gain, most) {
  const shares = Array.from({ length: 80 }, (_, step) => 1 - 1 / gain + (1 / gain) * (step / 79) ** 3);
  const points = shares.map((share) => [share, share / Math.max(1 / gain - 1 + share, 1e-9)]);
  const [x, y] = [0, 1].map((axis) => points.map((point) => (axis ? Math.min(point[1], 2 * most) : point[0])));
  const line = { color: colour("faint"), width: 1, dash: "dot" };
  return { type: "scatter", mode: "lines", x, y, line, hoverinfo: "skip", showlegend: false };
}

function overview({ width }) {
  const chosen = chosenLoop();
  const shown = data.loops.filter((loop) => loop.share >= LEAST_SHARE || loop === chosen);
  const shareOf = (loop) => Math.max(loop.share, LEAST_SHARE);
  const speedups = shown.map((loop) => loop.speedup);
  const [least, most] = [Math.min(1, ...speedups) / 1.3, 1.5 * Math.max(10, ...speedups)];
  const leastShare = Math.min(0.05, ...shown.map(shareOf)) / 1.4;
  const gains = [1.01, 1.1, 2].filter((gain) => 1 - 1 / gain > leastShare);
  const traces = Object.entries(COLOURS).flatMap(([verdict, color]) => {
    const loops = shown.filter((loop) => loop.verdict === verdict);
    if (!loops.length) return [];
    const pick = (yes, no) => loops.map((loop) => (loop === chosen ? yes : no));
    return {
      type: "scatter",
      mode: "markers",
      name: verdict === "no" ? "not parallel" : verdict,
      x: loops.map(shareOf),
      y: loops.map((loop) => loop.speedup),
      customdata: loops.map((loop) => loop.key),
      text: loops.map((loop) => `<b>${plain(loop.name)}</b><br>${plain(loop.summary)}`),
      hoverinfo: "text",
      marker: {
        color,
        opacity: loops.map((loop) => (isInPhase(loop) ? 0.85 : 0.15)),
        size: pick(15, 9),
        line: { color: pick(colour("ink"), colour("paper")), width: pick(2, 1) },
      },
    };
  });
  const annotations = gains.map((gain) => ({
    text: width < NARROW_PIXELS && gain !== gains[0] ? `${gain}x` : `program ${gain}x`,
    x: Math.log10(1 - 1 / gain),
    y: 1,
    yref: "paper",
    xanchor: "right",
    yanchor: "top",
    showarrow: false,
    font: { size: 10 },
  }));
  const layout = {
    ...FRAME,
    annotations,
    xaxis: logAxis("Share of the run", leastShare, 1.25, (value) => `${Number((100 * value).toPrecision(1))}%`),
    yaxis: logAxis("Speed-up, with transfers", least, most, (value) => `${value}x`),
  };
  return { traces: [...gains.map((gain) => contour(gain, most)), ...traces], layout };
}

function sweep() {
  const loop = chosenLoop();
  if (!loop.sweep.length) {
    const note = { text: "Designs are swept for<br>the ten loops that gain most.", showarrow: false };
    const hidden = () => ({ visible: false, fixedrange: true });
    return { traces: [], layout: { ...FRAME, annotations: [note], xaxis: hidden(), yaxis: hidden() } };
  }
  const series = new Map();
  for (const point of loop.sweep) {
    const name = `${point.clock_ns} ns${point.pipelining ? ", pipelined" : ""}`;
    series.set(name, [...(series.get(name) ?? []), point]);
  }
  const traces = [...series].map(([name, points]) => ({
    type: "scatter",
    mode: "lines+markers",
    name,
    x: points.map((point) => `${point.unroll} / ${point.partitions} / ${point.ports}`),
    y: points.map((point) => point.speedup),
    text: points.map((point) => `${name}: ${Number(point.speedup.toPrecision(3))}x`),
    hoverinfo: "text",
    line: { color: points[0].clock_ns === data.design.clock_ns ? "#3d7fe0" : "#8d99ab", dash: points[0].pipelining ? "solid" : "dash" },
  }));
  const speedups = loop.sweep.map((point) => point.speedup);
  const [least, most] = [Math.min(4, ...speedups) / 1.3, 1.3 * Math.max(25, ...speedups)];
  const starts = Object.entries(data.classStarts);
  const across = { xref: "paper", x0: 0, x1: 1, layer: "below", line: { color: colour("faint"), width: 1, dash: "dot" } };
  const label = { xref: "paper", x: 1, xanchor: "right", yanchor: "bottom", showarrow: false, font: { size: 10 } };
  const layout = {
    ...FRAME,
    shapes: starts.map(([, start]) => ({ ...across, type: "line", y0: start, y1: start })),
    annotations: starts.map(([text, start]) => ({ ...label, text, y: Math.log10(start) })),
    xaxis: { ...runshape.titled("Unroll / partitions / ports"), type: "category", showgrid: false, fixedrange: true },
    yaxis: logAxis("Speed-up, data in place", least, most, (value) => `${value}x`),
  };
  return { traces, layout };
}

function statusText(shown) {
  const key = runshape.selected("loop");
  if (key !== null && !byKey.has(key)) return "The selected loop did not run, so it has no gain.";
  if (!phases.chosen()) return "";
  const { label } = phases.chosen();
  return shown ? `Only the loops that ${label} runs. Their figures are of the traced run.` : `${label} runs none of these.`;
}

function show() {
  const loop = chosenLoop();
  const item = (text) => element("li", "", ...worded(text));
  const lists = Object.entries(loop.facts).map(([title, facts]) =>
    element("div", "", element("h4", "", title), element("ul", "", ...facts.map(item))),
  );
  const shown = runshape.keepRows(rows, (row) => isInPhase(byKey.get(row.dataset.key)));
  root.querySelector(".status").textContent = statusText(shown);
  root.querySelector(".swept").textContent = loop.name;
  root.querySelector(".sentence span").replaceChildren(element("b", "", loop.name), ` ${loop.sentence}`);
  root.querySelector(".sentence a").dataset.loop = loop.key;
  root.querySelector(".facts").replaceChildren(...lists);
}

const follows = ["loop", "phase"];
runshape.chart(root.querySelector(".overview"), {
  name: "Share against speed-up",
  figure: overview,
  follows,
  selects: ["loop", (hit) => hit.customdata],
});
runshape.chart(root.querySelector(".sweep"), { name: "Designs", figure: sweep, follows });
for (const kind of follows) runshape.onSelect(kind, show);
show();
