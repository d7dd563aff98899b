// Step time over the run: a column for each step, or for each group of steps.

const STALL_FACTOR = 2;
const LEAST_STALL_NS = 1e6; // Any host has shorter hiccups.
// A first step can take a thousand times the usual, and would flatten the others.
const TALLEST_FACTOR = 4;
const MOST_SPACED_COLUMNS = 60;
const STEP_KINDS = {
  drawn: "drawn here", "warm-up": "warm-up", stall: "stall", average: "average",
};

// Only the average is known of steps that have left the ring; they have no `slowest`.
function columnOf([first, number, ns, slowest, slowestNs]) {
  return { first, last: first + number - 1, number, ns, slowest, slowestNs: slowestNs ?? ns };
}

function columnTip({ first, last, number, ns, slowest, slowestNs }) {
  const title = number > 1 ? `Steps ${count(first)} to ${count(last)}` : `Step ${count(first)}`;
  if (!slowest) return [title, `about ${duration(ns)} on average`];
  if (number === 1) return [title, duration(ns)];
  return [title, `median ${duration(ns)}`, `step ${count(slowest)} took ${duration(slowestNs)}`];
}

// The slowest step's bar stands behind that of the median.
function columnBars(column, steps, typicalNs) {
  const stallNs = Math.max(STALL_FACTOR * typicalNs, typicalNs + LEAST_STALL_NS);
  const kindOf = (number, ns) => {
    if (number <= steps.warm_up) return "warm-up";
    return ns > stallNs ? "stall" : "";
  };
  if (!column.slowest) return [{ ns: column.ns, kind: "average" }];
  const isDrawn = column.first <= steps.drawn && steps.drawn <= column.last;
  const usual = { ns: column.ns, kind: isDrawn ? "drawn" : kindOf(column.last, column.ns) };
  const kind = kindOf(column.slowest, column.slowestNs) || "spread";
  return column.number > 1 ? [{ ns: column.slowestNs, kind }, usual] : [usual];
}

function columnElement(column, bars, topNs) {
  const made = element("div", { className: "column" }, bars.map(({ ns, kind }) => {
    const bar = element("i", { className: ns > topNs ? `${kind} cut` : kind });
    bar.style.height = percent(Math.min(1, ns / topNs));
    return bar;
  }));
  made.onpointermove = ({ clientX, clientY }) => showTip(clientX, clientY, ...columnTip(column));
  made.onpointerleave = hideTip;
  return made;
}

function stepRemark(columns, typicalNs) {
  const recent = columns.filter((column) => column.slowest), lost = recent[0].first - 1;
  const { slowest, slowestNs } = recent.reduce((a, b) => (b.slowestNs > a.slowestNs ? b : a));
  const worst = `step ${count(slowest)} took ${duration(slowestNs)}`;
  const text = `Typically ${duration(typicalNs)}; ${worst}.`;
  if (!lost) return text;
  return recent.length < columns.length
    ? `${text} Of the first ${count(lost)}, only averages are left.`
    : `${text} The profile no longer has the first ${count(lost)}.`;
}

function stepAxis(columns) {
  const ticks = [[0, count(columns[0].first)], [1, count(columns.at(-1).last)]];
  const firstRecent = columns.findIndex((column) => column.slowest);
  const place = firstRecent / columns.length;
  if (place > 0.15 && place < 0.7) ticks.push([place, count(columns[firstRecent].first)]);
  return axisRow(ticks);
}

// `steps` is null without any.
function showStepChart(steps, typicalNs) {
  $("#step-chart").hidden = !steps;
  if (!steps) return;
  const columns = steps.columns.map(columnOf);
  const tallestNs = Math.max(...columns.map((column) => column.slowestNs));
  const topNs = Math.min(TALLEST_FACTOR * typicalNs, Math.max(tallestNs, 1.5 * typicalNs));
  const bars = columns.map((column) => columnBars(column, steps, typicalNs));
  const level = element("div", { className: "level" });
  level.style.bottom = percent(typicalNs / topNs);
  const remark = stepRemark(columns, typicalNs);
  const className = columns.length <= MOST_SPACED_COLUMNS ? "columns sparse" : "columns";
  const plot = element(
    "div",
    { className, role: "img", ariaLabel: remark },
    columns.map((column, i) => columnElement(column, bars[i], topNs)),
    level,
  );
  const keys = Object.entries(STEP_KINDS)
    .filter(([kind]) => bars.flat().some((bar) => bar.kind === kind))
    .map(([kind, text]) => element("span", {}, element("i", { className: kind }), text));
  $("#step-chart .content").replaceChildren(
    plot,
    stepAxis(columns),
    element("div", { className: "legend" }, keys),
    element("p", { className: "remark" }, remark),
  );
}
