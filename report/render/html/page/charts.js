// The latency histograms and the calls over time: one row of bars for each API, on a shared axis.

const CHART_ROWS = 6;

// A series is the number of its first bin, then the counts. The axis covers bins `from` to `to`.
function barRow(name, note, [first, ...counts], { from, to, describe }) {
  const peak = Math.max(...counts);
  const bars = counts.map((calls, i) => {
    if (!calls) return null;
    const bar = element("i");
    bar.style.left = percent((first + i - from) / (to - from));
    bar.style.width = percent(1 / (to - from));
    bar.style.height = percent(calls / peak);
    return bar;
  });
  const plot = element("div", { className: "bars", role: "img", ariaLabel: note }, bars);
  plot.onpointermove = ({ clientX, clientY }) => {
    const { left, width } = plot.getBoundingClientRect();
    const offset = Math.floor(((clientX - left) / width) * (to - from));
    const bin = Math.max(from, Math.min(to - 1, from + offset));
    showTip(clientX, clientY, name, describe(bin, counts[bin - first] ?? 0));
  };
  plot.onpointerleave = hideTip;
  const texts = [element("span", { className: "name" }, name), element("span", {}, note)];
  const caption = element("div", { className: "caption" }, texts);
  return element("div", { className: "row" }, caption, plot);
}

function axisRow(ticks) {
  const marks = ticks.map(([position, text]) => {
    const mark = element("span", {}, text);
    mark.style.left = percent(position);
    // Centred on its place, except where that would hang over an end.
    mark.style.transform = `translateX(${position < 0.04 ? 0 : position > 0.96 ? -100 : -50}%)`;
    return mark;
  });
  return element("div", { className: "axis" }, marks);
}

// Bin N of a histogram begins at 2^(N/2) ns.
function latencyRows(apis) {
  const from = Math.min(...apis.map(({ histogram }) => histogram[0])) - 4;
  const to = Math.max(...apis.map(({ histogram }) => histogram[0] + histogram.length - 1)) + 4;
  const edge = (bin) => duration(2 ** (bin / 2));
  const describe = (bin, calls) => `${amount(calls, "call")} took ${edge(bin)} to ${edge(bin + 1)}`;
  const ticks = [];
  for (let power = 0; power < 20; power += to - from > 42 ? 2 : 1) {
    const position = (2 * Math.log2(10 ** power) - from) / (to - from);
    if (position >= 0 && position <= 1)
      ticks.push([position, duration(10 ** power).replace(/\.0+/, "")]);
  }
  const rows = apis.map((api) => {
    const note = `median ${duration(api.median_ns)} · p99 ${duration(api.p99_ns)}`;
    return barRow(api.name, note, api.histogram, { from, to, describe });
  });
  return [...rows, axisRow(ticks)];
}

function timelineRows(apis, spanNs) {
  const to = data.time_slots;
  const time = (slot) => (slot ? duration((spanNs * slot) / to) : "0");
  const describe = (slot, calls) =>
    `about ${amount(calls, "call")} from ${time(slot)} to ${time(slot + 1)}`;
  const rows = apis.map((api) =>
    barRow(api.name, amount(api.timed_calls, "call"), api.timeline, { from: 0, to, describe }),
  );
  return [...rows, axisRow([0, 0.25, 0.5, 0.75, 1].map((part) => [part, time(part * to)]))];
}

function showCharts(view, limit = CHART_ROWS) {
  const timed = view.apis.filter((api) => api.timed_calls).sort((a, b) => b.total_ns - a.total_ns);
  const shown = timed.slice(0, limit);
  for (const [section, makeRows] of [["#latency", latencyRows], ["#timeline", timelineRows]]) {
    const rows = shown.length ? makeRows(shown, view.span_ns) : [emptyNote("No call was timed.")];
    const more = moreButton(shown.length, timed.length, () => showCharts(view, Infinity));
    $(`${section} .content`).replaceChildren(...rows, more ?? "");
  }
}
