// Draws a flame graph, and lets the mouse and the keyboard zoom and search it.

const ROW_HEIGHT_PX = 20;
const MIN_BOX_PX = 2;
const MIN_NAMED_BOX_PX = 24;
const BOXES_TO_A_BUNDLE = 16; // a bundle's width, in narrowest boxes
const MAX_BOXES = 4000;
const GROUPED_FROM_DEPTH = 30;

// `id` is that of its section, and begins those of its parts. `measure` words a weight, and `noun`
// is what the stacks count.
class Flame {
  constructor(id, measure, noun) {
    Object.assign(this, { id, measure, noun, boxes: new Map() });
  }

  part(name) {
    return $(`#${this.id}-${name}`);
  }

  // A branch's children, with those that weigh less than `least` in bundles.
  visibleChildren(branch, least) {
    if (branch instanceof Bundle && branch !== this.zoomed) return [];
    const visible = branch.children.filter((child) => child.weight >= least);
    let narrow = [];
    let narrowWeight = 0;
    for (const child of branch.children.slice(visible.length)) {
      narrow.push(child);
      narrowWeight += child.weight;
      if (narrowWeight < BOXES_TO_A_BUNDLE * least) continue;
      visible.push(new Bundle(narrow));
      [narrow, narrowWeight] = [[], 0];
    }
    return narrowWeight >= least ? [...visible, new Bundle(narrow)] : visible;
  }

  // The branches below the zoomed one that are at least `minWidth` wide; null if they are too many.
  layOut(minWidth) {
    const placed = [{ branch: this.zoomed, left: 0, width: 1 }];
    for (const { branch, left: start } of placed) {
      let left = start;
      for (const child of this.visibleChildren(branch, minWidth * this.zoomed.weight)) {
        const width = child.weight / this.zoomed.weight;
        placed.push({ branch: child, left, width });
        left += width;
      }
      if (placed.length > MAX_BOXES && minWidth < 1) return null;
    }
    return placed;
  }

  box({ branch, left, width }, graphPx) {
    const { name, kind, isPython } = branch.label;
    const className = `box ${kind}`;
    const box = element("button", { type: "button", className, tabIndex: -1, branch });
    if (width * graphPx >= MIN_NAMED_BOX_PX) box.textContent = name;
    else box.ariaLabel = name;
    box.classList.toggle("python", Boolean(isPython));
    box.classList.toggle("above", branch.row < this.zoomed.row);
    box.style.left = percent(left);
    box.style.width = percent(width);
    box.style.top = `${branch.row * ROW_HEIGHT_PX}px`;
    return box;
  }

  draw() {
    const graph = this.part("graph");
    const graphPx = Math.max(graph.clientWidth, 100);
    this.drawnPx = graph.clientWidth;
    this.part("reset").disabled = this.zoomed === this.root;
    this.boxes.clear();
    if (this.root.weight) {
      let placed = null;
      for (let px = MIN_BOX_PX; !placed; px *= 1.5) placed = this.layOut(px / graphPx);
      graph.style.height = `${(placed[placed.length - 1].branch.row + 1) * ROW_HEIGHT_PX}px`;
      for (let branch = this.zoomed.parent; branch; branch = branch.parent)
        placed.unshift({ branch, left: 0, width: 1 });
      for (const place of placed) this.boxes.set(place.branch, this.box(place, graphPx));
      this.boxes.get(this.zoomed).tabIndex = 0;
      graph.replaceChildren(...this.boxes.values());
    } else {
      graph.style.height = "";
      graph.replaceChildren(emptyNote(`No ${this.noun} was timed.`));
    }
    this.markMatches();
  }

  markMatches() {
    const wanted = this.part("search").value.trim().toLowerCase();
    const verdicts = new Map();
    const matches = (label) => {
      if (!verdicts.has(label))
        verdicts.set(label, `${label.fullName}\n${label.file}`.toLowerCase().includes(wanted));
      return verdicts.get(label);
    };
    const shows = (branch) =>
      branch instanceof Bundle
        ? branch.stacks.some((stack) => stack.path.slice(branch.depth).some(matches))
        : matches(branch.label);
    for (const [branch, box] of this.boxes)
      box.classList.toggle("unmatched", Boolean(wanted) && !shows(branch));
    const text = (weight) => `${this.measure(weight)}, ${share(weight / this.root.weight)}`;
    let status = "Click a frame to zoom";
    if (wanted) {
      const found = sum(this.root.stacks, (stack) => (stack.path.some(matches) ? stack.weight : 0));
      status = found ? `Matches: ${text(found)}` : "No match";
    } else if (this.zoomed !== this.root) {
      status = `Zoomed to ${text(this.zoomed.weight)}`;
    }
    this.part("status").textContent = status;
  }

  zoomTo(branch) {
    this.zoomed = branch;
    this.draw();
    const box = this.boxes.get(branch);
    box?.focus({ preventScroll: true });
    box?.scrollIntoView({ block: "nearest" });
  }

  describe({ label, weight, number }, x, y) {
    const cost = [this.measure(weight), `${share(weight / this.root.weight)} of the graph`];
    if (number) cost.push(amount(number, this.noun));
    showTip(x, y, label.fullName, cost.join(" · "), label.file || label.module);
  }

  onKey(event) {
    const branch = event.target.branch;
    if (!branch) return;
    if (event.key === "Escape") return this.zoomTo(this.root);
    const drawn = [...this.boxes.keys()];
    const row = drawn.filter((other) => other.row === branch.row);
    const moves = {
      ArrowUp: branch.parent,
      ArrowDown: drawn.find((other) => other.parent === branch),
      ArrowLeft: row[row.indexOf(branch) - 1],
      ArrowRight: row[row.indexOf(branch) + 1],
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const box = this.boxes.get(moves[event.key]);
    if (!box) return;
    box.focus();
    const { left, top } = box.getBoundingClientRect();
    this.describe(box.branch, left, top + 6);
  }

  // `view` has the stacks.
  show(view) {
    this.view = view;
    this.root = flameTree(view, this.part("group").checked, this.part("invert").checked);
    this.zoomed = this.root;
    this.draw();
  }

  setUp(view) {
    const graph = this.part("graph");
    graph.onclick = ({ target }) => target.branch && this.zoomTo(target.branch);
    graph.onpointermove = ({ target, clientX, clientY }) =>
      target.branch ? this.describe(target.branch, clientX, clientY) : hideTip();
    graph.onpointerleave = hideTip;
    graph.onkeydown = (event) => this.onKey(event);
    graph.addEventListener("focusout", hideTip);
    this.part("group").checked = deepestStack(view) >= GROUPED_FROM_DEPTH;
    this.part("group").onchange = this.part("invert").onchange = () => this.show(this.view);
    this.part("search").oninput = () => this.markMatches();
    this.part("reset").onclick = () => this.zoomTo(this.root);
    // The width decides which boxes are drawn, and which of them are named.
    addEventListener("resize", () => graph.clientWidth !== this.drawnPx && this.draw());
  }
}

const timeFlame = new Flame("flame", duration, "call");
