if (!data.loops.length) return;
const { element, worded } = runshape;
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
    const line = element("div", "", excerpt[number].slice(indent));
    line.dataset.line = number;
    lines.push(line);
    for (const [at, text, certain] of loop.notes) {
      if (at === number) lines.push(element("div", certain ? "remark certain" : "remark", ...worded(text)));
    }
    if ((numbers[place + 1] ?? loop.end + 1) > number + 1) lines.push(element("div", "muted", "…"));
  });
  return lines;
}

function factsOf(loop) {
  const item = (text) => element("li", "", ...worded(text));
  return Object.entries(loop.lists).flatMap(([title, items]) => [element("h4", "", title), element("ul", "", ...items.map(item))]);
}

function featuresOf(loop) {
  return data.features.flatMap(([name, meaning], place) => {
    if (loop.features[place] === null) return [];
    const row = Object.assign(element("div", ""), { title: meaning });
    row.append(element("span", "muted", name), element("span", "", loop.features[place] || "not known"));
    return [row];
  });
}

function show(key) {
  const index = Number(key ?? 0);
  const loop = data.loops[index];
  const [place, name] = [...rows[index].querySelectorAll("code")].map((each) => each.textContent);
  const verdict = rows[index].querySelector(".verdict").cloneNode(true);
  root.querySelector("h3").replaceChildren(`${place} in ${name}${loop.via ? `, through ${loop.via}` : ""} `, verdict);
  root.querySelector(".source").replaceChildren(...sourceOf(loop));
  root.querySelector(".facts").replaceChildren(...factsOf(loop));
  root.querySelector(".features").replaceChildren(...featuresOf(loop));
}

root.querySelector("input").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
});
runshape.onSelect("loop", show);
show(null);
