// What a selection of the kind "phase" means. Its key names a group: one phase, or the phases of a stage.
// An element with data-phase="N" gets the class "within" or "outside" while a group is selected.

const groups = JSON.parse(document.getElementById("phase-groups").textContent);
const chosen = () => groups[runshape.selected("phase")] ?? null;
const isDimmed = (phase) => chosen() !== null && !chosen().phases.includes(phase);

runshape.onSelect("phase", (key) => {
  for (const each of document.querySelectorAll("[data-phase]")) {
    const isOutside = isDimmed(Number(each.dataset.phase));
    each.classList.toggle("outside", isOutside);
    each.classList.toggle("within", key !== null && !isOutside);
  }
});

runshape.phases = {
  chosen,
  isDimmed,
  group: (key) => groups[key],
  includesAny: (phases) => chosen() === null || !phases.every(isDimmed),
  colour: (phase) => runshape.tint(groups[phase].colour, isDimmed(phase) ? 0.2 : 1),
  heading: (key) => `<b>${runshape.plain(groups[key].label)}</b>`,
};
