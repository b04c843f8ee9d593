if (!data.loops.length) return;
const { element, phases, worded } = runshape;
const LISTED_ITEMS = 4;
const filter = root.querySelector("input");
const rows = [...root.querySelectorAll("tbody tr")];

function sourceOf(loop) {
  const excerpt = Object.hasOwn(data.excerpts, loop.file) ? data.excerpts[loop.file] : {};
  const numbers = Object.keys(excerpt).map(Number).filter((number) => loop.line <= number && number <= loop.end);
  if (!numbers.length) return [element("div", "muted", "The source could not be read.")];
  const indent = Math.min(...numbers.map((number) => excerpt[number].search(/[^ ]/)).filter((at) => at >= 0));
  const lines = [];
  if (loop.pragma) {
    lines.push(element("div", "pragma", excerpt[numbers[0]].match(/ */)[0].slice(indent) + loop.pragma));
    lines[0].dataset.line = "+";
  }
  numbers.forEach((number, place) => {
    const notes = loop.notes.filter(([at]) => at === number);
    const look = notes.some(([, , isCertain]) => isCertain) ? "blocked" : notes.length ? "doubtful" : "";
    const line = element("div", look, excerpt[number].slice(indent));
    line.dataset.line = number;
    line.title = notes.map(([, text]) => text).join("\n");
    lines.push(line);
    if ((numbers[place + 1] ?? loop.end + 1) > number + 1) lines.push(element("div", "muted", "…"));
  });
  return lines;
}

function factsOf(loop) {
  const list = (texts) => element("ul", "", ...texts.map((text) => element("li", "", ...worded(text))));
  return Object.entries(loop.lists).flatMap(([title, items]) => {
    const rest = items.slice(LISTED_ITEMS);
    const more = element("details", "", element("summary", "", `${rest.length} more`), list(rest));
    return [element("h4", "", title), list(items.slice(0, LISTED_ITEMS)), ...(rest.length ? [more] : [])];
  });
}

function featuresOf(loop) {
  return data.features.flatMap(([name, meaning], place) => {
    if (loop.features[place] === null) return [];
    const row = Object.assign(element("div", ""), { title: meaning });
    row.append(element("span", "muted", name), element("span", "", loop.features[place] || "not known"));
    return [row];
  });
}

function show() {
  const first = [rows[data.first], ...rows].find((row) => !row.hidden) ?? rows[data.first];
  const index = Number(runshape.selected("loop") ?? first.dataset.key);
  const loop = data.loops[index];
  const [place, name] = [...rows[index].querySelectorAll("code")].map((each) => each.textContent);
  const verdict = rows[index].querySelector(".verdict").cloneNode(true);
  root.querySelector("h3").replaceChildren(`${place} in ${name}${loop.via ? `, through ${loop.via}` : ""} `, verdict);
  root.querySelector(".detail .command").hidden = !loop.pragma;
  root.querySelector(".detail .command code").textContent = loop.pragma;
  root.querySelector(".source").replaceChildren(...sourceOf(loop));
  root.querySelector(".facts").replaceChildren(...factsOf(loop));
  root.querySelector(".features").replaceChildren(...featuresOf(loop));
}

// A verdict's word means that verdict. Any other is looked for in the row, the pragma, the blockers and the calls.
function matches(row, word) {
  const loop = data.loops[row.dataset.key];
  if (data.verdicts.includes(word)) return loop.verdict === word;
  loop.searched ??= [row.textContent, loop.pragma, ...(loop.lists.Blockers ?? []), ...(loop.lists.Calls ?? [])].join(" ").toLowerCase();
  return loop.searched.includes(word);
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = runshape.keepRows(
    rows,
    (row) => phases.includesAny(data.loops[row.dataset.key].phases) && words.every((word) => matches(row, word)),
  );
  const tests = [words.length && `with “${filter.value.trim()}”`, phases.chosen() && `in ${phases.chosen().label}`];
  const count = shown ? `${runshape.exact(shown)} of ${runshape.exact(rows.length)} loops` : "No loop";
  root.querySelector(".status").textContent = tests.some(Boolean) ? `${count} ${tests.filter(Boolean).join(" ")}.` : "";
  show();
}

filter.addEventListener("input", applyFilter);
// The browser fills the box again after Back, and sends no input event.
addEventListener("pageshow", () => setTimeout(applyFilter));
// Any section may link to a loop's source.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-loop]");
  if (link) runshape.select("loop", link.dataset.loop);
});
runshape.onSelect("phase", applyFilter);
runshape.onSelect("loop", show);
show();
