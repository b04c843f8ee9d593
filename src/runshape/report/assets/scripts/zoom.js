// The part of a chart that is in view, and the buttons that change it.

const LEAST_SHARE = 1e-9;

runshape.Zoom = class {
  // `whole` gives each axis that zooms its full range, such as {xaxis: [0, 100]}.
  constructor(whole, onChange) {
    Object.assign(this, { whole, onChange });
    this.shares = new Map(Object.keys(whole).map((axis) => [axis, [0, 1]]));
  }

  get ranges() {
    const along = ([first, last], share) => first + share * (last - first);
    const range = ([axis, shares]) => [axis, shares.map((share) => along(this.whole[axis], share))];
    return Object.fromEntries([...this.shares].map(range));
  }

  // `change` gets an axis's two shares of its whole range, and gives new ones.
  update(change) {
    for (const [axis, shares] of this.shares) {
      const [from, to] = change(shares, axis);
      const span = Math.min(1, Math.max(to - from, LEAST_SHARE));
      const start = Math.min(Math.max(from, 0), 1 - span);
      this.shares.set(axis, [start, start + span]);
    }
    this.onChange();
  }

  scale(factor) {
    this.update(([from, to]) => [-factor, factor].map((side) => (from + to + side * (to - from)) / 2));
  }

  pan(spans) {
    this.update(([from, to]) => [from, to].map((share) => share + spans * (to - from)));
  }

  reset() {
    this.update(() => [0, 1]);
  }

  follow(layout) {
    this.update((_, axis) => {
      const [first, last] = this.whole[axis];
      return layout[axis].range.map((value) => (value - first) / (last - first));
    });
  }

  buttons() {
    const actions = {
      "Zoom in": () => this.scale(0.5),
      "Zoom out": () => this.scale(2),
      Earlier: () => this.pan(-0.5),
      Later: () => this.pan(0.5),
      "Whole run": () => this.reset(),
    };
    return Object.entries(actions).map(([text, action]) => runshape.button("tool", text, action));
  }
};
