runshape.onSelect("phase", (key) => {
  for (const panel of root.querySelectorAll("[data-group]")) {
    panel.hidden = key === null ? !("largest" in panel.dataset) : panel.dataset.group !== key;
  }
});
runshape.onSelect("loop", (key) => {
  for (const link of root.querySelectorAll("[data-loop]")) {
    link.closest("tr").classList.toggle("within", link.dataset.loop === key);
  }
});
