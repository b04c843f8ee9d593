const { element, plain, worded } = runshape;
const [overview, sweep] = [".overview", ".sweep"].map((name) => root.querySelector(name));
const COLOURS = { proven: "#1f8a4c", observed: "#2f6fce", unknown: "#c98a12", no: "#c2413b" };
const LEAST_SHARE = 1e-4;
const FRAME = { height: 340, margin: { l: 58, r: 14, t: 28, b: 48 }, showlegend: true };
const LEGEND = { orientation: "h", x: 0, y: 1, yanchor: "bottom" };
const byKey = new Map(data.loops.map((loop) => [loop.key, loop]));
const chosenLoop = () => byKey.get(runshape.selected("loop")) ?? data.loops[0];

function logAxis(title, least, most, text) {
  const decades = Math.log10(most / least);
  const steps = decades > 3 ? [1] : [1, 2, 5];
  const tickvals = Array.from({ length: 14 }, (_, power) => steps.map((step) => step * 10 ** (power - 7))).flat();
  const ticktext = tickvals.map((value) => text(Number(value.toPrecision(1))));
  const range = [Math.log10(least), Math.log10(most)];
  return { type: "log", title: { text: title, standoff: 8 }, range, tickvals, ticktext, gridcolor: "#eef1f5", fixedrange: true };
}

// Amdahl's law: the share at which each speed-up gives the program this gain.
function contour(gain, most) {
  const shares = Array.from({ length: 80 }, (_, step) => 1 - 1 / gain + (1 / gain) * (step / 79) ** 3);
  const points = shares.map((share) => [share, share / Math.max(1 / gain - 1 + share, 1e-9)]);
  const [x, y] = [0, 1].map((axis) => points.map((point) => (axis ? Math.min(point[1], 2 * most) : point[0])));
  const line = { color: "#b4bcc8", width: 1, dash: "dot" };
  return { type: "scatter", mode: "lines", x, y, line, hoverinfo: "skip", showlegend: false };
}

function drawOverview() {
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
      name: `parallel: ${verdict}`,
      x: loops.map(shareOf),
      y: loops.map((loop) => loop.speedup),
      customdata: loops.map((loop) => loop.key),
      text: loops.map((loop) => `<b>${plain(loop.name)}</b><br>${plain(loop.summary)}`),
      hoverinfo: "text",
      marker: { color, opacity: 0.85, size: pick(15, 9), line: { color: pick("#1b2330", "#fff"), width: pick(2, 1) } },
    };
  });
  const annotations = gains.map((gain) => ({
    text: `program ${gain}x`,
    x: Math.log10(1 - 1 / gain),
    y: 1,
    yref: "paper",
    xanchor: "right",
    yanchor: "top",
    showarrow: false,
    font: { size: 10 },
  }));
  return runshape.plot(overview, [...gains.map((gain) => contour(gain, most)), ...traces], {
    ...FRAME,
    legend: LEGEND,
    annotations,
    xaxis: logAxis("Share of the run", leastShare, 1.25, (value) => `${Number((100 * value).toPrecision(1))}%`),
    yaxis: logAxis("Speed-up, with transfers", least, most, (value) => `${value}x`),
  });
}

function drawSweep(loop) {
  root.querySelector(".swept").textContent = loop.name;
  sweep.hidden = !loop.sweep.length;
  root.querySelector(".unswept").hidden = !sweep.hidden;
  if (sweep.hidden) return;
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
    line: { color: points[0].clock_ns === data.design.clock_ns ? "#2f6fce" : "#8d99ab", dash: points[0].pipelining ? "solid" : "dash" },
  }));
  const speedups = loop.sweep.map((point) => point.speedup);
  const [least, most] = [Math.min(4, ...speedups) / 1.3, 1.3 * Math.max(25, ...speedups)];
  const starts = Object.entries(data.classStarts);
  const across = { xref: "paper", x0: 0, x1: 1, layer: "below", line: { color: "#c5ccd6", width: 1, dash: "dot" } };
  const label = { xref: "paper", x: 1, xanchor: "right", yanchor: "bottom", showarrow: false, font: { size: 10 } };
  runshape.plot(sweep, traces, {
    ...FRAME,
    legend: LEGEND,
    shapes: starts.map(([, start]) => ({ ...across, type: "line", y0: start, y1: start })),
    annotations: starts.map(([text, start]) => ({ ...label, text, y: Math.log10(start) })),
    xaxis: { type: "category", title: { text: "Unroll / partitions / ports", standoff: 8 }, showgrid: false, fixedrange: true },
    yaxis: logAxis("Speed-up, data in place", least, most, (value) => `${value}x`),
  });
}

function show() {
  const loop = chosenLoop();
  const item = (text) => element("li", "", ...worded(text));
  const lists = Object.entries(loop.facts).map(([title, facts]) =>
    element("div", "", element("h4", "", title), element("ul", "", ...facts.map(item))),
  );
  root.querySelector(".sentence").replaceChildren(element("b", "", loop.name), ` ${loop.sentence}`);
  root.querySelector(".facts").replaceChildren(...lists);
  drawSweep(loop);
  return drawOverview();
}

show().then(() => runshape.selectOnClick(overview, "loop", (hit) => hit.customdata));
runshape.onSelect("loop", show);
