runshape.onSelect("phase", (key) => {
  for (const panel of root.querySelectorAll("[data-phase]")) {
    panel.hidden = key === null ? !("largest" in panel.dataset) : panel.dataset.phase !== key;
  }
});
root.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-loop]");
  if (!row) return;
  runshape.select("loop", row.dataset.loop);
  document.querySelector("#loop-table .detail").scrollIntoView();
});
