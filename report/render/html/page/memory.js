// The GPU's memory over the run, and the stacks that held it at its peak.

const peakFlame = new Flame("peak", size, "block");

function levelColumn({ held, reserved }, slot, { slot_ns: slotNs }, topBytes) {
  const bars = [["reserved", reserved], ["held", held]].map(([className, bytes]) => {
    const bar = bytes ? element("i", { className }) : null;
    if (bar) bar.style.height = percent(bytes / topBytes);
    return bar;
  });
  const column = element("div", { className: "stretch" }, bars);
  const lines = [`up to ${size(held)} held`, reserved && `${size(reserved)} reserved`];
  const title = `${duration(slot * slotNs)} to ${duration((slot + 1) * slotNs)}`;
  column.onpointermove = ({ clientX, clientY }) => showTip(clientX, clientY, title, ...lines);
  column.onpointerleave = hideTip;
  return column;
}

function memoryChart(memory) {
  const levels = rowsOf(memory.levels, 2, (held, reserved) => ({ held, reserved }));
  if (!levels.length) return [emptyNote("There is no chart for a part of a run.")];
  const topBytes = Math.max(...memory.levels);
  const remark = `The peak was ${size(memory.peak_bytes)}, after ${duration(memory.peak_ns)}.`;
  const peak = element("div", { className: "level" });
  peak.style.bottom = percent(memory.peak_bytes / topBytes);
  const columns = levels.map((level, slot) => levelColumn(level, slot, memory, topBytes));
  const time = (part) => (part ? duration(part * levels.length * memory.slot_ns) : "0");
  const keys = ["held", "reserved"]
    .filter((key) => levels.some((level) => level[key]))
    .map((className) => element("span", {}, element("i", { className }), className));
  return [
    element("div", { className: "columns", role: "img", ariaLabel: remark }, columns, peak),
    axisRow([0, 0.25, 0.5, 0.75, 1].map((part) => [part, time(part)])),
    element("div", { className: "legend" }, keys, element("span", {}, remark)),
  ];
}

// `memory` is null for a view that held none.
function showMemory(memory) {
  $("#memory").hidden = $("#peak").hidden = $('nav [href="#memory"]').hidden = !memory;
  if (!memory) return;
  $("#memory small").textContent = memory.place;
  $("#memory .content").replaceChildren(...memoryChart(memory));
  peakFlame.show(memory);
}
