// Turns a view's stacks into the tree that the flame graph draws.

const labels = rowsOf(data.labels, 6, (name, fullName, file, module, kind, isPython) => ({
  name: data.texts[name],
  fullName: data.texts[fullName],
  file: data.texts[file],
  module: data.texts[module],
  kind: data.texts[kind],
  isPython: Boolean(isPython),
}));

const remark = (name) => ({ name, fullName: name, file: "", module: "", kind: "remark" });
const importLabel = { ...remark("importlib"), kind: "dependency", isPython: true };
const libraryLabels = new Map();

// The label that stands for all frames of a frame's library; null if it is not a library's.
function libraryOf(label) {
  // Each nested import is several of these, and frameworks make CUDA calls many imports deep.
  if (label.file.startsWith("<frozen importlib")) return importLabel;
  if (label.isPython || (label.kind !== "dependency" && label.kind !== "cuda")) return null;
  if (label.library) return label.library;
  const { module, kind } = label;
  const key = `${kind} ${module}`;
  if (!libraryLabels.has(key))
    libraryLabels.set(key, { name: module, fullName: module, file: "", module: "", kind });
  return (label.library = libraryLabels.get(key));
}

// The labels from a leaf to its outermost caller. A node is its parent's distance and its label.
function pathFrom(leaf, groupsLibraries) {
  const path = [];
  for (let node = leaf, distance = 1; distance; node -= distance) {
    const label = labels[data.nodes[2 * node + 1]];
    const library = groupsLibraries ? libraryOf(label) : null;
    if (!library || library !== path[path.length - 1]) path.push(library ?? label);
    distance = data.nodes[2 * node];
  }
  return path;
}

function deepestStack(view) {
  const depths = rowsOf(view.stacks, 3, (leaf) => pathFrom(leaf, false).length);
  return depths.reduce((most, depth) => Math.max(most, depth), 0);
}

// A branch keeps its stacks, and sorts them into children only when those are first drawn.
class Branch {
  constructor(label, parent) {
    this.label = label;
    this.parent = parent;
    this.row = parent ? parent.row + 1 : 0;
    this.depth = parent ? parent.depth + 1 : 0; // how many labels of each path it stands for
    this.stacks = [];
    this.number = this.weight = 0;
  }

  add(stack) {
    this.stacks.push(stack);
    this.number += stack.number;
    this.weight += stack.weight;
  }

  // Heaviest first.
  get children() {
    if (this.sorted) return this.sorted;
    const byLabel = new Map();
    for (const stack of this.stacks) {
      const label = stack.path[this.depth];
      if (!label) continue;
      if (!byLabel.has(label)) byLabel.set(label, new Branch(label, this));
      byLabel.get(label).add(stack);
    }
    return (this.sorted = [...byLabel.values()].sort((a, b) => b.weight - a.weight));
  }
}

// Stands for siblings that are each too narrow to draw, so that one can still zoom in on them.
class Bundle extends Branch {
  constructor(siblings) {
    super(remark(`[${count(siblings.length)} narrow frames]`), siblings[0].parent);
    this.depth = this.parent.depth;
    for (const sibling of siblings) sibling.stacks.forEach((stack) => this.add(stack));
  }
}

function flameTree(view, groupsLibraries, isInverted) {
  const name = data.simulated ? "all stacks (simulated)" : "all stacks";
  const root = new Branch(remark(name), null);
  rowsOf(view.stacks, 3, (leaf, number, weight) => {
    const path = pathFrom(leaf, groupsLibraries);
    root.add({ path: isInverted ? path : path.reverse(), number, weight });
  });
  return root;
}
