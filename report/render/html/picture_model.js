// The picture of a step as rows of slices, each with its place on the canvas.

// In the order of enum idle_cause.
const IDLE_CAUSES = [
  { colour: "sync", text: "after syncs" },
  { colour: "slow-call", text: "in slow calls" },
  { colour: "compiling", text: "compiling" },
  { colour: "launching", text: "between launches" },
  { colour: "host-code", text: "in host code" },
];
// In the order of enum colour, in html_rows.c.
const SLICE_COLOURS = [...IDLE_CAUSES.map(({ colour }) => colour), "kernel", "copy", "line"];

const AXIS_HEIGHT = 20;
// For each kind of row: its height, the space above it, and what it calls one of its slices.
const ROW_KINDS = {
  steps: { height: 18, above: 4, noun: "step" },
  regions: { height: 18, above: 4, noun: "region" },
  lines: { height: 18, above: 8, noun: "call" },
  thread: { height: 22, above: 2, noun: "call" },
  stream: { height: 26, above: 4, noun: "piece" },
  idle: { height: 26, above: 4, noun: "gap" },
};
const SPACE_ABOVE_DEVICE = 18;

const pictureLabels = data.picture_labels.map(([name, detail, line, code, finding, colour]) => (
  { name, detail, line, code, finding, colour: SLICE_COLOURS[colour] }
));

// A bundle stands for `number` slices, which take `ns` of its time. `call` joins a call to its work.
function slicesOf(flat) {
  return rowsOf(flat, 6, (start, length, empty, number, label, call) => (
    { start, end: start + length, ns: length - empty, number, label: pictureLabels[label], call }
  ));
}

// Joins neighbouring slices for which `keyOf` gives the same.
function runsOf(slices, keyOf) {
  const runs = [];
  for (const slice of slices) {
    const last = runs.at(-1);
    if (last && keyOf(last.label) === keyOf(slice.label)) {
      last.end = Math.max(last.end, slice.end);
      last.ns += slice.ns;
      last.number += slice.number;
    } else {
      runs.push({ ...slice, call: 0 });
    }
  }
  return runs;
}

// The row above a thread's calls, which says what lines they came from.
function linesRow(thread) {
  const slices = runsOf(thread.slices, (label) => label.line).map((run) => {
    const { line, code } = run.label;
    return { ...run, ns: run.end - run.start, label: { name: line, code, colour: "line" } };
  });
  return { kind: "lines", name: thread.name, slices };
}

const isOnGpu = (row) => row.kind === "stream" || row.kind === "idle";

function pictureRows(picture) {
  const rows = picture.rows.flatMap((stored) => {
    const row = { ...stored, slices: slicesOf(stored.slices) };
    if (row.kind === "steps") row.name = "Host's steps";
    return row.kind === "thread" ? [linesRow(row), { ...row, name: "its CUDA calls" }] : [row];
  });
  let bottom = AXIS_HEIGHT;
  rows.forEach((row, i) => {
    const before = rows[i - 1];
    row.beginsDevice = isOnGpu(row) && !(before && isOnGpu(before) && before.device === row.device);
    row.top = bottom + (row.beginsDevice ? SPACE_ABOVE_DEVICE : ROW_KINDS[row.kind].above);
    row.height = ROW_KINDS[row.kind].height;
    bottom = row.top + row.height;
  });
  return rows;
}

// For each cause that occurs, largest first: its time on an average GPU, and its findings.
function idleTotals(rows) {
  const idleRows = rows.filter((row) => row.kind === "idle");
  const totals = IDLE_CAUSES.map((cause) => {
    const own = idleRows.flatMap((row) => row.slices.filter((s) => s.label.colour === cause.colour));
    const findings = [...new Set(own.map(({ label }) => label.finding))].filter(Boolean);
    const ns = sum(own, (slice) => slice.ns) / idleRows.length;
    return { ...cause, ns, findings: findings.sort((a, b) => a - b) };
  });
  return totals.filter(({ ns }) => ns > 0).sort((a, b) => b.ns - a.ns);
}
