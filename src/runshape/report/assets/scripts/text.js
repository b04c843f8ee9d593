// Text. Users' text goes into elements as text, and into Plotly through `plain`, never into a hovertemplate.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

const exact = new Intl.NumberFormat("en-US").format;

function percent(share) {
  if (share > 0 && share < 0.01) return "under 1%";
  return share > 0.99 && share < 1 - 1e-9 ? "over 99%" : `${Math.round(100 * share)}%`;
}

Object.assign(runshape, {
  element,
  button,
  exact,
  percent,
  plain: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  // Makes `names` into <code>.
  worded: (text) => text.split("`").map((part, place) => (place % 2 ? element("code", "name", part) : part)),
  intervalsText: (first, last, noun = "interval") =>
    first === last ? `${noun} ${exact(first)}` : `${noun}s ${exact(first)} to ${exact(last)}`,
});
