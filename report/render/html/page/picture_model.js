// The picture of a step as rows of slices, each with its place on the canvas.

// In the order of enum idle_cause.
const IDLE_CAUSES = [
  { colour: "sync", text: "after syncs" },
  { colour: "slow-call", text: "in slow calls" },
  { colour: "compile", text: "compiling" },
  { colour: "launch", text: "between launches" },
  { colour: "host", text: "in host code" },
];
// In the order of enum colour, in rows.c.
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
const LINKED_SHARE = 0.15;

const pictureLabels = data.picture_labels.map(([name, detail, line, code, finding, colour]) => {
  return { name, detail, line, code, finding, colour: SLICE_COLOURS[colour] };
});

// A bundle stands for `number` slices, which take `ns` of its time. A call and its work have the
// same `call`.
function slicesOf(flat) {
  return rowsOf(flat, 6, (start, length, empty, number, labelNumber, call) => {
    const label = pictureLabels[labelNumber];
    return { start, end: start + length, ns: length - empty, number, label, call };
  });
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

// The row above a thread's calls, which says what lines they came from. Its slices depend on the
// zoom; see gatherLines().
function linesRow(thread) {
  const runs = runsOf(thread.slices, (label) => label.line);
  return { kind: "lines", name: thread.name, runs, slices: [] };
}

function linesSlice(runs) {
  const times = new Map();
  for (const { label, start, end } of runs)
    times.set(label.line, (times.get(label.line) ?? 0) + end - start);
  const lines = [...times.keys()].sort((a, b) => times.get(b) - times.get(a));
  const label = lines.length > 1
    ? { name: `${lines[0]} and ${amount(lines.length - 1, "other line")}`, colour: "line" }
    : { name: lines[0], code: runs[0].label.code, colour: "line" };
  const start = runs[0].start, end = runs.at(-1).end;
  return { start, end, ns: end - start, number: sum(runs, (run) => run.number), label };
}

// Lines that follow each other too quickly to be read become one slice.
function gatherLines(runs, readableNs) {
  const isShort = (run) => run.end - run.start < readableNs;
  const groups = [];
  for (const run of runs) {
    const last = groups.at(-1)?.at(-1);
    if (last && isShort(last) && isShort(run) && run.start - last.end < readableNs)
      groups.at(-1).push(run);
    else groups.push([run]);
  }
  return groups.map(linesSlice);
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

// For each cause that occurs, largest first: its time on an average GPU, and its findings. Those
// with little of that time are left out.
function idleTotals(rows) {
  const idleRows = rows.filter((row) => row.kind === "idle");
  const all = idleRows.flatMap((row) => row.slices);
  const totals = IDLE_CAUSES.map((cause) => {
    const times = new Map();
    for (const { label, ns } of all.filter(({ label }) => label.colour === cause.colour))
      times.set(label.finding, (times.get(label.finding) ?? 0) + ns);
    const ns = sum([...times.values()], (time) => time);
    const findings = [...times.keys()].filter((key) => key && times.get(key) >= LINKED_SHARE * ns);
    findings.sort((a, b) => times.get(b) - times.get(a));
    return { ...cause, ns: ns / idleRows.length, findings };
  });
  return totals.filter(({ ns }) => ns > 0).sort((a, b) => b.ns - a.ns);
}
