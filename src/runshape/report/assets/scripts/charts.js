// runshape.chart(element, options) draws with Plotly, and again when the width, the theme or the zoom changes.
//   name       for screen readers, and of the saved file
//   figure     ({width, ranges, isSaved}) => ({traces, layout}); the layout has a height
//   zoom       the full range of each axis that zooms, such as {xaxis: [0, 100]}
//   follows    the kinds of selection that change the figure
//   selects    [kind, hit => key], for clicks

const { colour } = runshape;
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const LEAST_SAVED_PIXELS = 720;
const PAUSE_MS = 50;
const stale = new Set();
let timer;

function styled(layout) {
  const family = getComputedStyle(document.body).fontFamily;
  const axis = { gridcolor: colour("rule"), tickcolor: colour("faint"), zeroline: false };
  const axes = Object.keys(layout).filter((name) => /^[xy]axis/.test(name));
  const label = { bgcolor: colour("ink"), bordercolor: colour("ink"), font: { family, color: colour("paper") } };
  return {
    font: { family, size: 12, color: colour("muted") },
    hoverlabel: { ...label, align: "left" },
    paper_bgcolor: colour("paper"),
    plot_bgcolor: colour("paper"),
    hovermode: "closest",
    showlegend: false,
    ...layout,
    ...Object.fromEntries(axes.map((name) => [name, { ...axis, ...layout[name] }])),
  };
}

// Charts that are off the screen wait, so that a click is answered at once.
function drawStaleSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => {
    const waiting = [...stale];
    (waiting.find((each) => each.isOnScreen) ?? waiting[0])?.draw();
    if (stale.size) drawStaleSoon();
  }, PAUSE_MS);
}

// Plotly times double clicks itself, and misses one whose first click starts a slow redraw.
function onDoubleClick(element, listener) {
  const afterRelease = () => addEventListener("mouseup", () => setTimeout(listener), { once: true, capture: true });
  element.addEventListener("mousedown", (event) => event.detail === 2 && afterRelease(), true);
}

class Chart {
  constructor(element, { name, figure, zoom, follows = [], selects }) {
    Object.assign(this, { element, name, figure });
    Object.assign(element, { role: "img", ariaLabel: name });
    element.classList.add("plot");
    this.zoom = zoom && new runshape.Zoom(zoom, () => this.draw());
    const save = runshape.button("tool", "Save SVG", () => this.save());
    const tools = runshape.element("div", "tools", ...(this.zoom?.buttons() ?? []), save);
    element.after(Object.assign(tools, { role: "group", ariaLabel: name }));
    this.draw();
    if (zoom) {
      element.on("plotly_relayout", () => this.zoom.follow(element.layout));
      onDoubleClick(element, () => this.zoom.reset());
    }
    if (selects) this.selectOnClick(...selects);
    for (const kind of follows) runshape.onSelect(kind, () => this.redraw());
    runshape.onTheme(() => this.redraw());
    new ResizeObserver(() => element.clientWidth !== this.width && this.drawSoon()).observe(element);
  }

  get isOnScreen() {
    const { top, bottom } = this.element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  made(width, isSaved) {
    const ranges = this.zoom?.ranges ?? {};
    const { traces, layout } = this.figure({ width, ranges, isSaved });
    for (const [axis, range] of Object.entries(ranges)) layout[axis] = { ...layout[axis], range };
    return { data: traces, layout: styled({ ...layout, width }) };
  }

  draw() {
    stale.delete(this);
    this.width = this.element.clientWidth;
    if (this.width) Plotly.react(this.element, { ...this.made(this.width, false), config: CONFIG });
    this.element.ariaBusy = null;
  }

  drawSoon() {
    stale.add(this);
    this.element.ariaBusy = true;
    drawStaleSoon();
  }

  redraw() {
    if (this.isOnScreen) this.draw();
    else this.drawSoon();
  }

  async save() {
    const figure = runshape.inLightTheme(() => this.made(Math.max(this.width, LEAST_SAVED_PIXELS), true));
    const { width, height } = figure.layout;
    runshape.download(this.name, await Plotly.toImage(figure, { format: "svg", width, height }));
  }

  selectOnClick(kind, keyOf) {
    const { element } = this;
    let before = null;
    element.addEventListener("mousedown", (event) => event.detail < 2 && (before = runshape.selected(kind)), true);
    element.on("plotly_click", ({ points: [hit], event }) => {
      if (event.detail < 2) runshape.toggle(kind, keyOf(hit), element);
    });
    // A double click only zooms out, so take back what its first click selected.
    if (this.zoom) onDoubleClick(element, () => runshape.select(kind, before));
  }
}

const axisTitle = (text) => ({ text, standoff: 8, font: { size: 12 } });

Object.assign(runshape, {
  chart: (element, options) => new Chart(element, options),
  titled: (text) => ({ title: axisTitle(text), automargin: true }),
  // Above the plot, which makes room for it.
  legendOnTop: { showlegend: true, legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" } },
  // A run is laid out in instructions; or, if it was sampled, in seconds of CPU time.
  runAxis: (inSeconds = false) => ({
    title: axisTitle(inSeconds ? "CPU time, in seconds" : "Instructions executed"),
    exponentformat: "SI",
    ticks: "outside",
    showgrid: false,
  }),
});
