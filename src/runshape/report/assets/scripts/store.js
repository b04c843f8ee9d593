// The page's one selection: a key, or null, for each kind of thing ("phase", "class", "loop", ...).
// An element with data-select="KIND" data-key="KEY" toggles on a click, and gets the class "selected". It is a
// button, or holds one for the keyboard. The title of the first such element names the selection.

const selection = new Map();
const listeners = new EventTarget();
const chip = document.querySelector("#selection button");
const selected = (kind) => selection.get(kind) ?? null;
const markers = (kind) => [...document.querySelectorAll(`[data-select="${kind}"]`)];

function select(kind, key) {
  key = key === null ? null : String(key);
  if (key === selected(kind)) return;
  if (key === null) selection.delete(kind);
  else selection.set(kind, key);
  for (const marker of markers(kind)) {
    const isSelected = marker.dataset.key === key;
    if (isSelected === marker.classList.contains("selected")) continue;
    marker.classList.toggle("selected", isSelected);
    (marker.querySelector("button") ?? marker.closest("button"))?.setAttribute("aria-pressed", isSelected);
  }
  chip.hidden = selection.size === 0;
  chip.firstChild.textContent = [...selection].map(describe).join(" · ");
  sayWhatIsIgnored();
  remember();
  listeners.dispatchEvent(new CustomEvent(kind, { detail: key }));
}

function describe([kind, key]) {
  return markers(kind).find((marker) => marker.dataset.key === key && marker.title)?.title ?? `${kind} ${key}`;
}

function sayWhatIsIgnored() {
  for (const note of document.querySelectorAll("[data-follows]")) {
    const ignored = [...selection].filter(([kind]) => !note.dataset.follows.split(" ").includes(kind));
    const nouns = ignored.map(([kind, key]) => (kind === "phase" ? runshape.phases.group(key).noun : kind));
    note.textContent = nouns.length ? `Does not follow the selected ${nouns.join(" or ")}` : "";
  }
}

// Sections above may change their height, and what was clicked must stay under the pointer.
function keepingInPlace(clicked, change) {
  const before = clicked.getBoundingClientRect().top;
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  change();
  if (clicked.checkVisibility()) scrollBy(0, clicked.getBoundingClientRect().top - before);
}

function toggle(kind, key, clicked) {
  keepingInPlace(clicked, () => select(kind, String(key) === selected(kind) ? null : key));
}

const clear = () => [...selection.keys()].forEach((kind) => select(kind, null));

// Back and a reload keep the selection. Links within the page add entries of their own.
const remember = () => history.replaceState([...selection], "");
const earlier = history.state ?? [];
addEventListener("hashchange", remember);
addEventListener("DOMContentLoaded", () => {
  for (const [kind, key] of earlier) {
    if (markers(kind).some((marker) => marker.dataset.key === key)) select(kind, key);
  }
});

chip.addEventListener("click", clear);
document.addEventListener("keydown", ({ key, target }) => key === "Escape" && !target.value && clear());
document.addEventListener("click", ({ target, detail: clicks }) => {
  const marker = target.closest("[data-select]");
  if (!marker || clicks > 1 || target.closest("a, .tools")) return;
  // Dragging over a name or a number, to copy it, also ends in a click.
  const isCopying = clicks && marker.contains(getSelection().anchorNode) && !getSelection().isCollapsed;
  if (!isCopying) toggle(marker.dataset.select, marker.dataset.key, marker);
});

Object.assign(runshape, {
  select,
  toggle,
  selected,
  onSelect: (kind, listener) => listeners.addEventListener(kind, (event) => listener(event.detail)),
});
