function show(key) {
  for (const graph of root.querySelectorAll(".function-graph")) {
    graph.hidden = graph.dataset.function !== String(key ?? data.first);
    if (key !== null && !graph.hidden) graph.querySelector("h3").scrollIntoView({ block: "center", behavior: "smooth" });
  }
}

runshape.onSelect("function", show);
show(null);
