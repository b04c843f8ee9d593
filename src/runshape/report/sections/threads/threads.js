runshape.onSelect("phase", () => {
  for (const bar of root.querySelectorAll("rect")) {
    bar.classList.toggle("dimmed", runshape.isDimmed("phase", bar.dataset.phase));
  }
});
