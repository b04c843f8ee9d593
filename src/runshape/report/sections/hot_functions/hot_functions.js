const { phases } = runshape;
const rows = [...root.querySelectorAll(".sortable tbody tr")];

function show() {
  const shown = runshape.keepRows(rows, (row) => phases.includesAny(data.phases[row.dataset.key]));
  const some = shown ? `Only the hottest of ${phases.chosen()?.label}. Their figures are still of the whole run.` : "";
  root.querySelector(".status").textContent = phases.chosen() && (some || `None is hot in ${phases.chosen().label}.`);
  const key = runshape.selected("function") ?? rows.find((row) => !row.hidden)?.dataset.key;
  for (const graph of root.querySelectorAll(".function-graph")) graph.hidden = graph.dataset.function !== key;
}

runshape.onSelect("function", show);
runshape.onSelect("phase", show);
show();
