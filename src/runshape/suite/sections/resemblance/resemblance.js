const { element } = runshape;
const table = root.querySelector("table");
if (!table) return;
const views = [...root.querySelectorAll(".views button")];

const heading = (name, tag) => Object.assign(element("th", "", element(tag, "clip", name)), { title: name });

table.classList.toggle("dense", data.names.length > 20);
table.createTHead().insertRow().append(element("td", ""), ...data.names.map((name) => heading(name, "span")));
const body = table.createTBody();
const cells = data.names.map((name) => {
  const row = Object.assign(body.insertRow(), { title: name });
  Object.assign(row.dataset, { select: "workload", key: name });
  row.append(heading(name, "button"));
  return data.names.map((other) => Object.assign(row.insertCell(), { title: `${name} and ${other}` }));
});

function show(view) {
  for (const each of views) each.ariaPressed = each === view;
  const matrix = data.matrices[view.textContent];
  // Real programs overlap a good deal, so the shades span only the values that occur.
  const others = matrix.flatMap((row, at) => row.filter((value, column) => column !== at && value !== null));
  const [least, most] = [Math.min(...others), Math.max(...others)];
  matrix.forEach((row, at) =>
    row.forEach((value, column) => {
      const cell = cells[at][column];
      const isBlank = value === null || column === at;
      const strength = most > least ? 0.08 + (0.92 * (value - least)) / (most - least) : value;
      cell.textContent = value === null ? "–" : isBlank ? "" : Math.round(100 * value);
      cell.style.background = isBlank ? "var(--ground)" : `color-mix(in srgb, #3d7fe0 ${70 * strength}%, var(--paper))`;
    }),
  );
}

for (const view of views) view.addEventListener("click", () => show(view));
show(views[0]);
