// What the sections share.
//
// Selection. The page holds one selected key, a string, per kind of thing ("phase", "loop", ...).
//   runshape.select(kind, key), .toggle(kind, key), .selected(kind)     null is no selection
//   runshape.onSelect(kind, key => ...)                                 called on each change
//   runshape.isDimmed(kind, key)                                        whether another one is selected
//   An element with data-select="KIND" data-key="KEY" toggles on a click and gets the class
//   "selected". The title of the first such element names the selection in the top bar.
// Plots. runshape.plot(element, traces, layout) draws or redraws in the page's style. Plotly reads
//   markup, so users' text goes through runshape.plain(text), and never into a hovertemplate.
//   Once it is drawn, runshape.selectOnClick(element, kind, hit => key) links its clicks.
// Text. runshape.element(tag, className, ...children) makes one; .worded(text) makes `names` into <code>.
// Tables. In <table class="sortable">, a <th> with a <button> sorts by its cells' data-value or text.
"use strict";

const runshape = (() => {
  const selection = new Map();
  const listeners = new EventTarget();
  const chip = document.getElementById("selection");
  const selected = (kind) => selection.get(kind) ?? null;
  const markers = (kind) => [...document.querySelectorAll(`[data-select="${kind}"]`)];

  function select(kind, key) {
    key = key === null ? null : String(key);
    if (key === selected(kind)) return;
    if (key === null) selection.delete(kind);
    else selection.set(kind, key);
    for (const marker of markers(kind)) {
      marker.classList.toggle("selected", marker.dataset.key === key);
      if (marker.matches("button")) marker.setAttribute("aria-pressed", marker.dataset.key === key);
    }
    chip.hidden = selection.size === 0;
    chip.firstChild.textContent = [...selection].map(describe).join(" · ");
    listeners.dispatchEvent(new CustomEvent(kind, { detail: key }));
  }

  function describe([kind, key]) {
    return markers(kind).find((marker) => marker.dataset.key === key && marker.title)?.title ?? `${kind} ${key}`;
  }

  const toggle = (kind, key) => select(kind, String(key) === selected(kind) ? null : key);
  const clear = () => [...selection.keys()].forEach((kind) => select(kind, null));

  function sortBy(header) {
    const ascending = header.ariaSort ? header.ariaSort === "descending" : !header.matches("[data-descending]");
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = ascending ? "ascending" : "descending";
    const order = (a, b) =>
      "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
    const body = header.closest("table").tBodies[0];
    const cells = [...body.rows].map((row) => row.cells[header.cellIndex]);
    cells.sort((a, b) => (ascending ? order(a, b) : order(b, a)));
    for (const cell of cells) body.append(cell.parentElement);
  }

  chip.addEventListener("click", clear);
  document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
  document.addEventListener("click", ({ target }) => {
    const sorter = target.closest("table.sortable th button");
    if (sorter) return sortBy(sorter.closest("th"));
    const marker = target.closest("[data-select]");
    // Dragging over a name or a number, to copy it, also ends in a click.
    const copying = marker?.contains(getSelection().anchorNode) && !getSelection().isCollapsed;
    if (marker && !copying) toggle(marker.dataset.select, marker.dataset.key);
  });

  function plot(element, traces, layout) {
    const family = getComputedStyle(document.body).fontFamily;
    const style = {
      font: { family, size: 12, color: "#566173" },
      hoverlabel: { bgcolor: "#1b2330", bordercolor: "#1b2330", font: { family, color: "#fff" }, align: "left" },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      hovermode: "closest",
      showlegend: false,
    };
    const config = { responsive: true, displayModeBar: false, showTips: false };
    return Plotly.react(element, traces, { ...style, ...layout }, config);
  }

  // Plotly times double clicks itself, and misses one whose first click starts a slow redraw.
  function onDoubleClick(element, listener) {
    const afterRelease = () => addEventListener("mouseup", () => setTimeout(listener), { once: true, capture: true });
    element.addEventListener("mousedown", (event) => event.detail === 2 && afterRelease(), true);
  }

  function selectOnClick(element, kind, keyOf) {
    let before = null;
    element.addEventListener("mousedown", (event) => event.detail < 2 && (before = selected(kind)), true);
    element.on("plotly_click", ({ points: [hit], event }) => event.detail < 2 && toggle(kind, keyOf(hit)));
    // A double click only zooms out, so take back what its first click selected.
    onDoubleClick(element, () => select(kind, before));
  }

  // A colour "#rrggbb" mixed with white: all colour at strength 1, none at 0.
  function tint(colour, strength) {
    const channel = (at) => Math.round(255 - strength * (255 - parseInt(colour.slice(at, at + 2), 16)));
    return `rgb(${channel(1)},${channel(3)},${channel(5)})`;
  }

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  const exact = new Intl.NumberFormat("en-US").format;

  return {
    select,
    toggle,
    selected,
    isDimmed: (kind, key) => selected(kind) !== null && selected(kind) !== String(key),
    onSelect: (kind, listener) => listeners.addEventListener(kind, (event) => listener(event.detail)),
    plot,
    onDoubleClick,
    selectOnClick,
    plain: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
    element,
    worded: (text) => text.split("`").map((part, place) => (place % 2 ? element("code", "", part) : part)),
    tint,
    exact,
    intervalsText: (first, last, noun = "interval") =>
      first === last ? `${noun} ${exact(first)}` : `${noun}s ${exact(first)} to ${exact(last)}`,
    // A run is laid out in instructions; or, if it was sampled, in seconds of CPU time.
    runAxis: (inSeconds = false) => ({
      title: { text: inSeconds ? "CPU time, in seconds" : "Instructions executed", standoff: 8 },
      exponentformat: "SI",
      ticks: "outside",
      tickcolor: "#c5ccd6",
      showgrid: false,
      zeroline: false,
    }),
    start(anchor, script) {
      script(document.getElementById(anchor), JSON.parse(document.getElementById(`${anchor}-data`).textContent));
    },
  };
})();
