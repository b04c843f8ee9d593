// In <table class="sortable">, a <th> with a <button> sorts by its cells' data-value, or else their text.

const byText = new Intl.Collator("en", { numeric: true }).compare;

function sortBy(header) {
  const ascending = header.ariaSort ? header.ariaSort === "descending" : !header.matches("[data-descending]");
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = ascending ? "ascending" : "descending";
  const body = header.closest("table").tBodies[0];
  const cells = [...body.rows].map((row) => row.cells[header.cellIndex]);
  const isNumeric = cells.some((cell) => "value" in cell.dataset);
  const isBlank = (cell) => (isNumeric ? !cell.dataset.value : !cell.textContent.trim());
  const order = (a, b) =>
    isNumeric ? a.dataset.value - b.dataset.value : byText(a.textContent.trim(), b.textContent.trim());
  cells.sort((a, b) => isBlank(a) - isBlank(b) || (ascending ? order(a, b) : order(b, a)) || 0);
  for (const cell of cells) body.append(cell.parentElement);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("table.sortable th button")) sortBy(target.closest("th"));
});

// Hides the other rows, and gives the number that are left.
runshape.keepRows = (rows, isKept) => {
  for (const row of rows) row.hidden = !isKept(row);
  return rows.filter((row) => !row.hidden).length;
};
