// Draws the flame graph, and lets the mouse and the keyboard zoom and search it.

const ROW_HEIGHT_PX = 20;
const MIN_BOX_PX = 2;
const MIN_NAMED_BOX_PX = 24;
const BOXES_TO_A_BUNDLE = 16; // a bundle's width, in narrowest boxes
const MAX_BOXES = 4000;
const GROUPED_FROM_DEPTH = 30;

const flame = { view: null, root: null, zoomed: null, boxes: new Map() };

// A branch's children, with those that took less than `minNs` in bundles.
function visibleChildren(branch, minNs) {
  if (branch instanceof Bundle && branch !== flame.zoomed) return [];
  const visible = branch.children.filter((child) => child.ns >= minNs);
  let narrow = [];
  let narrowNs = 0;
  for (const child of branch.children.slice(visible.length)) {
    narrow.push(child);
    narrowNs += child.ns;
    if (narrowNs < BOXES_TO_A_BUNDLE * minNs) continue;
    visible.push(new Bundle(narrow));
    [narrow, narrowNs] = [[], 0];
  }
  return narrowNs >= minNs ? [...visible, new Bundle(narrow)] : visible;
}

// The branches below the zoomed one that are at least `minWidth` wide; null if they are too many.
function layOut(minWidth) {
  const placed = [{ branch: flame.zoomed, left: 0, width: 1 }];
  for (const { branch, left: start } of placed) {
    let left = start;
    for (const child of visibleChildren(branch, minWidth * flame.zoomed.ns)) {
      const width = child.ns / flame.zoomed.ns;
      placed.push({ branch: child, left, width });
      left += width;
    }
    if (placed.length > MAX_BOXES && minWidth < 1) return null;
  }
  return placed;
}

function flameBox({ branch, left, width }, graphPx) {
  const { name, kind, isPython } = branch.label;
  const box = element("button", { type: "button", className: `box ${kind}`, tabIndex: -1, branch });
  if (width * graphPx >= MIN_NAMED_BOX_PX) box.textContent = name;
  else box.ariaLabel = name;
  box.classList.toggle("python", Boolean(isPython));
  box.classList.toggle("above", branch.row < flame.zoomed.row);
  box.style.left = percent(left);
  box.style.width = percent(width);
  box.style.top = `${branch.row * ROW_HEIGHT_PX}px`;
  return box;
}

function drawFlame() {
  const graph = $("#flame-graph");
  const graphPx = Math.max(graph.clientWidth, 100);
  $("#flame-reset").disabled = flame.zoomed === flame.root;
  flame.boxes.clear();
  if (flame.root.ns) {
    let placed = null;
    for (let px = MIN_BOX_PX; !placed; px *= 1.5) placed = layOut(px / graphPx);
    graph.style.height = `${(placed[placed.length - 1].branch.row + 1) * ROW_HEIGHT_PX}px`;
    for (let branch = flame.zoomed.parent; branch; branch = branch.parent)
      placed.unshift({ branch, left: 0, width: 1 });
    for (const place of placed) flame.boxes.set(place.branch, flameBox(place, graphPx));
    flame.boxes.get(flame.zoomed).tabIndex = 0;
    graph.replaceChildren(...flame.boxes.values());
  } else {
    graph.style.height = "";
    graph.replaceChildren(emptyNote("No call was timed."));
  }
  markMatches();
}

function markMatches() {
  const wanted = $("#flame-search").value.trim().toLowerCase();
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
  for (const [branch, box] of flame.boxes)
    box.classList.toggle("unmatched", Boolean(wanted) && !shows(branch));
  let status = "Click a frame to zoom";
  if (wanted) {
    const ns = sum(flame.root.stacks, (stack) => (stack.path.some(matches) ? stack.ns : 0));
    status = ns ? `Matches: ${duration(ns)}, ${share(ns / flame.root.ns)}` : "No match";
  } else if (flame.zoomed !== flame.root) {
    status = `Zoomed to ${duration(flame.zoomed.ns)}, ${share(flame.zoomed.ns / flame.root.ns)}`;
  }
  $("#flame-status").textContent = status;
}

function zoomTo(branch) {
  flame.zoomed = branch;
  drawFlame();
  const box = flame.boxes.get(branch);
  box?.focus({ preventScroll: true });
  box?.scrollIntoView({ block: "nearest" });
}

function describeBranch({ label, ns, calls }, x, y) {
  const cost = [duration(ns), `${share(ns / flame.root.ns)} of the graph`];
  if (calls) cost.push(amount(calls, "call"));
  showTip(x, y, label.fullName, cost.join(" · "), label.file || label.module);
}

function onFlameKey(event) {
  const branch = event.target.branch;
  if (!branch) return;
  if (event.key === "Escape") return zoomTo(flame.root);
  const drawn = [...flame.boxes.keys()];
  const row = drawn.filter((other) => other.row === branch.row);
  const moves = {
    ArrowUp: branch.parent,
    ArrowDown: drawn.find((other) => other.parent === branch),
    ArrowLeft: row[row.indexOf(branch) - 1],
    ArrowRight: row[row.indexOf(branch) + 1],
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  const box = flame.boxes.get(moves[event.key]);
  if (!box) return;
  box.focus();
  const { left, top } = box.getBoundingClientRect();
  describeBranch(box.branch, left, top + 6);
}

function showFlame(view) {
  flame.view = view;
  flame.root = flameTree(view, $("#flame-group").checked, $("#flame-invert").checked);
  flame.zoomed = flame.root;
  drawFlame();
}

function setUpFlame() {
  const graph = $("#flame-graph");
  graph.onclick = ({ target }) => target.branch && zoomTo(target.branch);
  graph.onpointermove = ({ target, clientX, clientY }) =>
    target.branch ? describeBranch(target.branch, clientX, clientY) : hideTip();
  graph.onpointerleave = hideTip;
  graph.onkeydown = onFlameKey;
  graph.addEventListener("focusout", hideTip);
  $("#flame-group").checked = deepestStack(data.view) >= GROUPED_FROM_DEPTH;
  $("#flame-group").onchange = $("#flame-invert").onchange = () => showFlame(flame.view);
  $("#flame-search").oninput = markMatches;
  $("#flame-reset").onclick = () => zoomTo(flame.root);
  // The width decides which boxes are drawn, and which of them are named.
  let drawnPx = graph.clientWidth;
  addEventListener("resize", () => {
    if (graph.clientWidth !== drawnPx) drawFlame();
    drawnPx = graph.clientWidth;
  });
}
