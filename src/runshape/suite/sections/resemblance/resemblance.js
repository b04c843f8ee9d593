const table = root.querySelector("table");
if (!table) return;
const views = [...root.querySelectorAll(".views button")];

function heading(name) {
  const cell = Object.assign(document.createElement("th"), { title: name });
  cell.append(Object.assign(document.createElement("span"), { textContent: name, className: "clip" }));
  return cell;
}

table.classList.toggle("dense", data.names.length > 20);
table.createTHead().insertRow().append(...["", ...data.names].map(heading));
const body = table.createTBody();
const cells = data.names.map((name) => {
  const row = Object.assign(body.insertRow(), { title: name });
  Object.assign(row.dataset, { select: "workload", key: name });
  row.append(heading(name));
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
      cell.style.background = isBlank ? "var(--ground)" : runshape.tint("#2f6fce", strength);
      cell.style.color = !isBlank && strength > 0.7 ? "#fff" : "";
    }),
  );
}

for (const view of views) view.addEventListener("click", () => show(view));
show(views[0]);
