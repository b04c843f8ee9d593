const { colour, phases, titled } = runshape;
const { edges, firsts, phases: largest } = data.columns;
const APPROXIMATION_COLOURS = ["#3d7fe0", "#d6455d"];
const texts = data.xcor.map((row, level) =>
  row.map(
    (xcor, column) =>
      `XCOR ${xcor.toFixed(2)} with ${data.scales[level]} coefficients<br>class ${data.classes[column]}, ` +
      `phase ${largest[column]}<br>${runshape.intervalsText(firsts[column], firsts[column + 1] - 1)}`,
  ),
);
const levels = data.scales.map((_, level) => level);

const xcorTrace = {
  type: "heatmap",
  x: edges,
  y: levels,
  z: data.xcor,
  text: texts,
  hoverinfo: "text",
  zmin: 0,
  zmax: 1,
  colorscale: [[0, "#fff6dd"], [0.5, "#6fb7c9"], [1, "#16305c"]],
  colorbar: { title: { text: "XCOR" }, thickness: 10, outlinewidth: 0 },
};

function isSelected(column) {
  const chosenClass = runshape.selected("class") ?? data.classes[column];
  return !phases.isDimmed(largest[column]) && Number(chosenClass) === data.classes[column];
}

function map() {
  const veil = {
    type: "heatmap",
    x: edges,
    y: [-0.5, levels.length - 0.5],
    z: [largest.map((_, column) => Number(isSelected(column)))],
    zmin: 0,
    zmax: 1,
    colorscale: [[0, runshape.veil(0.85)], [1, runshape.veil(0)]],
    showscale: false,
    hoverinfo: "skip",
  };
  const yaxis = { ...titled("Coefficients kept"), tickvals: levels, ticktext: data.scales, fixedrange: true, showgrid: false };
  return {
    traces: [xcorTrace, veil],
    layout: { height: 250, margin: { l: 56, r: 14, t: 4, b: 48 }, xaxis: runshape.runAxis(), yaxis },
  };
}

function overlapText() {
  const [key, label] = [runshape.selected("phase"), runshape.selected("class")];
  if (key === null) return "";
  const [name, shares] = [phases.chosen().label, data.shares[key]];
  if (label !== null && !shares[label]) return `${name} has no interval in class ${label}, so all of the map is faded.`;
  const shown = label ?? shares.indexOf(Math.max(...shares));
  const hidden = largest.some((_, column) => isSelected(column)) ? "" : " That is too little to show in merged columns.";
  return `${name} has ${runshape.percent(shares[shown])} of its instructions in class ${shown}.${hidden}`;
}

function example({ series, approximations, length }) {
  const along = { x0: 0, dx: length / series.length };
  const line = (name, y, color, width) => ({ type: "scatter", mode: "lines", name, y, ...along, line: { color, width } });
  return {
    traces: [
      line("all samples", series, colour("faint"), 1),
      ...approximations.map(({ scale, values }, index) => line(`${scale} kept`, values, APPROXIMATION_COLOURS[index], 1.4)),
    ],
    layout: {
      height: 190,
      margin: { l: 46, r: 4, t: 4, b: 40 },
      hovermode: false,
      showlegend: true,
      legend: { ...runshape.legendOnTop.legend, font: { size: 11 }, itemclick: false, itemdoubleclick: false },
      xaxis: { ...titled("Instructions into the interval"), exponentformat: "SI", fixedrange: true, showgrid: false },
      yaxis: { ...titled(data.statistic), fixedrange: true },
    },
  };
}

runshape.chart(root.querySelector(".map"), {
  name: "Complexity",
  figure: map,
  zoom: { xaxis: [edges[0], edges.at(-1)] },
  follows: ["phase", "class"],
  selects: ["class", (hit) => data.classes[hit.pointNumber[1]]],
});
root.querySelectorAll(".example").forEach((element, label) => {
  runshape.chart(element, { name: `Typical interval of class ${label}`, figure: () => example(data.examples[label]) });
});
for (const kind of ["phase", "class"]) {
  runshape.onSelect(kind, () => (root.querySelector(".overlap").textContent = overlapText()));
}
