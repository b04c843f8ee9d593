// The light or dark theme, which starts as the system's. Its colours are the variables of page.css.

const page = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const switcher = document.getElementById("theme");
const listeners = [];
const resolved = new Map();
let scheme;

function setScheme(isDark) {
  scheme = page.style.colorScheme = isDark ? "dark" : "light";
  switcher.ariaPressed = isDark;
  for (const listener of listeners) listener();
}

// As "rgb(r, g, b)", since Plotly knows no variables.
function colour(name) {
  const key = `${scheme} ${name}`;
  if (!resolved.has(key)) {
    const probe = document.body.appendChild(document.createElement("i"));
    Object.assign(probe.style, { colorScheme: scheme, color: `var(--${name})` });
    resolved.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return resolved.get(key);
}

const channels = (text) =>
  text.startsWith("#") ? text.match(/\w\w/g).map((pair) => parseInt(pair, 16)) : text.match(/\d+/g).map(Number);

// A colour mixed with the paper's: all colour at strength 1, none at 0.
function tint(full, strength) {
  const paper = channels(colour("paper"));
  return `rgb(${channels(full).map((value, at) => Math.round(paper[at] + strength * (value - paper[at])))})`;
}

function inLightTheme(make) {
  const shown = scheme;
  scheme = "light";
  try {
    return make();
  } finally {
    scheme = shown;
  }
}

setScheme(system.matches);
system.addEventListener("change", () => setScheme(system.matches));
switcher.addEventListener("click", () => setScheme(scheme === "light"));

Object.assign(runshape, {
  colour,
  tint,
  veil: (opacity) => `rgba(${channels(colour("paper"))},${opacity})`,
  inLightTheme,
  onTheme: (listener) => listeners.push(listener),
});
