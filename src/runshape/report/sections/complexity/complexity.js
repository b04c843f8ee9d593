const { edges, firsts, phases } = data.columns;
const map = root.querySelector(".map");
const APPROXIMATION_COLOURS = ["#2f6fce", "#d6455d"];
const texts = data.xcor.map((row, level) =>
  row.map(
    (xcor, column) =>
      `XCOR ${xcor.toFixed(2)} with ${data.scales[level]} coefficients<br>class ${data.classes[column]}, ` +
      `phase ${phases[column]}<br>${runshape.intervalsText(firsts[column], firsts[column + 1] - 1)}`,
  ),
);

function drawMap() {
  const isShown = (column) => !runshape.isDimmed("phase", phases[column]) && !runshape.isDimmed("class", data.classes[column]);
  const trace = {
    type: "heatmap",
    x: edges,
    y: data.scales.map(String),
    z: data.xcor.map((row) => row.map((xcor, column) => (isShown(column) ? xcor : null))),
    text: texts,
    hoverinfo: "text",
    hoverongaps: false,
    zmin: 0,
    zmax: 1,
    colorscale: [[0, "#fff6dd"], [0.5, "#6fb7c9"], [1, "#16305c"]],
    colorbar: { title: { text: "XCOR" }, thickness: 10, outlinewidth: 0 },
  };
  return runshape.plot(map, [trace], {
    height: 250,
    margin: { l: 56, r: 14, t: 4, b: 48 },
    uirevision: "kept",
    xaxis: runshape.runAxis(),
    yaxis: { title: { text: "Coefficients kept", standoff: 6 }, type: "category", fixedrange: true, showgrid: false },
  });
}

root.querySelectorAll(".example").forEach((element, label) => {
  const { series, approximations } = data.examples[label];
  const line = (name, y, color, width) => ({ type: "scatter", mode: "lines", name, y, line: { color, width } });
  const traces = [
    line("series", series, "#b4bcc8", 1),
    ...approximations.map(({ scale, values }, index) =>
      line(`${scale} kept`, values, APPROXIMATION_COLOURS[index], 1.4),
    ),
  ];
  runshape.plot(element, traces, {
    height: 160,
    margin: { l: 34, r: 4, t: 4, b: 22 },
    hovermode: false,
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", font: { size: 11 }, itemclick: false },
    xaxis: { fixedrange: true, showgrid: false, zeroline: false },
    yaxis: { fixedrange: true, gridcolor: "#e0e4ea" },
  });
});
drawMap().then(() => runshape.selectOnClick(map, "class", (hit) => data.classes[hit.pointNumber[1]]));
runshape.onSelect("phase", drawMap);
runshape.onSelect("class", drawMap);
