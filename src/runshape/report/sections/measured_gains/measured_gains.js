const COLOURS = ["#8d99ab", "#3d7fe0"];

function figure(seconds) {
  const traces = Object.entries(seconds).map(([build, x], place) => ({
    type: "scatter",
    mode: "markers",
    x,
    y: x.map(() => build),
    hovertemplate: "%{x:.4~r} s<extra></extra>",
    marker: { color: COLOURS[place], size: 9, opacity: 0.6 },
  }));
  const xaxis = { ...runshape.titled("Seconds, by the clock"), rangemode: "tozero", fixedrange: true };
  const yaxis = { type: "category", range: [1.6, -0.6], automargin: true, fixedrange: true };
  return { traces, layout: { height: 130, margin: { l: 8, r: 14, t: 4, b: 44 }, xaxis, yaxis } };
}

root.querySelectorAll(".turns").forEach((element, place) => {
  const { name, seconds } = data.timed[place];
  runshape.chart(element, { name, figure: () => figure(seconds) });
});
