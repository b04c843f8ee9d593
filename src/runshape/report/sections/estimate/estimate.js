if (!data.phases.length) return;
const { phases, plain } = runshape;
const isCompared = data.phases.some((each) => each.speedup);

function bars(name, color, timeOf) {
  return {
    type: "bar",
    name,
    x: data.phases.map((each) => String(each.phase)),
    y: data.phases.map(timeOf),
    hovertext: data.phases.map((each) => `<b>${plain(each.name)}</b><br>${name}: ${(100 * timeOf(each)).toPrecision(3)}%`),
    hoverinfo: "text",
    marker: { color, opacity: data.phases.map((each) => (data.isLinked && phases.isDimmed(each.phase) ? 0.25 : 1)) },
  };
}

function figure() {
  const first = bars("first design", "#3d7fe0", (each) => each.time_share);
  const second = bars("second design", "#ee8a1f", (each) => (each.speedup ? each.time_share / each.speedup : null));
  const share = isCompared ? "Time, over the first's total" : "Share of the time";
  return {
    traces: isCompared ? [first, second] : [first],
    layout: {
      height: 270,
      margin: { l: 56, r: 14, t: 8, b: 44 },
      ...(isCompared && runshape.legendOnTop),
      xaxis: { ...runshape.titled("Phase, by its share of the time"), type: "category", fixedrange: true },
      yaxis: { ...runshape.titled(share), tickformat: ".0%", fixedrange: true },
    },
  };
}

const linked = { follows: ["phase"], selects: ["phase", (hit) => hit.x] };
runshape.chart(root.querySelector(".by-phase"), { name: "Time by phase", figure, ...(data.isLinked && linked) });
