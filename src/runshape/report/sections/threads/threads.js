const [NAMES_PIXELS, LANE_PIXELS, ROW_PIXELS] = [220, 580, 20];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function savedRow(row, place) {
  const y = ROW_PIXELS * place;
  const box = { x: NAMES_PIXELS, y: y + 2, width: LANE_PIXELS, height: ROW_PIXELS - 4 };
  const bars = row.querySelector("svg").cloneNode(true).children;
  return [
    shape("text", { x: NAMES_PIXELS - 8, y: y + 14, "text-anchor": "end" }, row.cells[0].textContent),
    shape("svg", { ...box, viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...bars),
  ];
}

root.querySelector(".tools button").addEventListener("click", () => {
  const rows = [...root.querySelectorAll("tbody tr")];
  const size = { width: NAMES_PIXELS + LANE_PIXELS, height: ROW_PIXELS * rows.length };
  const picture = shape("svg", { ...size, "font-family": "sans-serif", "font-size": 12 }, ...rows.flatMap(savedRow));
  const text = new XMLSerializer().serializeToString(picture);
  runshape.download("Threads", `data:image/svg+xml,${encodeURIComponent(text)}`);
});
