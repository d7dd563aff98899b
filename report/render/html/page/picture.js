// The picture of a step: its heading, the names of its rows, and its legend.

const CALL_KEYS = {
  launch: "launches", sync: "waits", compile: "compiling", "slow-call": "others",
};
const WORK_KEYS = { kernel: "kernels", copy: "copies" };
const SLIGHT_SHARE = 0.002;

function swatch(colour) {
  const patch = element("i");
  patch.style.background = `var(--${colour})`;
  return patch;
}

function findingLink(number, i, all) {
  const { rule, headline, location } = data.findings[number - 1];
  const text = i && data.findings[all[i - 1] - 1].rule === rule ? "and another" : rule;
  const title = `${location}: ${headline}`;
  const onclick = (event) => {
    event.preventDefault();
    goToFinding(number);
  };
  return element("a", { href: `#finding-${number}`, title, onclick }, text);
}

function legendPart(title, items) {
  return items.length ? element("div", {}, element("span", {}, title), items) : "";
}

function pictureLegend(rows, spanNs) {
  const keysOf = (kind, texts) => {
    const slices = rows.filter((row) => row.kind === kind).flatMap((row) => row.slices);
    return Object.entries(texts)
      .filter(([colour]) => slices.some(({ label }) => label.colour === colour))
      .map(([colour, text]) => element("span", {}, swatch(colour), text));
  };
  const causes = idleTotals(rows)
    .filter(({ ns }) => ns >= SLIGHT_SHARE * spanNs)
    .map(({ colour, text, ns, findings }) => {
      const parts = [swatch(colour), element("strong", {}, duration(ns)), ` ${text}`];
      return element("span", { className: "cause" }, parts, findings.map(findingLink));
    });
  return [
    legendPart("Calls:", keysOf("thread", CALL_KEYS)),
    legendPart("Work, estimated:", keysOf("stream", WORK_KEYS)),
    legendPart("Idle:", causes),
  ];
}

function pictureRemark({ rows, steps, has_gpu_time, has_lost_calls, rows_left_out }) {
  const devices = rows.filter((row) => row.kind === "idle").length;
  const leftOut = `This leaves out ${amount(rows_left_out, "row")} with less in them.`;
  const sentences = [
    !has_gpu_time && "Without GPU time, only the host can be drawn.",
    devices > 1 && `Idle times are averages over ${devices} GPUs.`,
    !steps && "No steps were found.",
    !steps && has_lost_calls && "The profile keeps only the latest calls.",
    rows_left_out && `${leftOut} A trace for Perfetto has all.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function rowName(row, i, rows) {
  const name = element("div", {}, row.name);
  name.style.height = `${row.height}px`;
  name.style.marginTop = `${row.top - (i ? rows[i - 1].top + rows[i - 1].height : 0)}px`;
  return name;
}

function showPictureHeading({ steps, span_ns, has_gpu_time }, process) {
  const whole = has_gpu_time ? "From the first work to the last" : "The CUDA calls";
  const facts = [
    steps && `step ${count(steps.drawn)} of ${count(steps.count)}`,
    duration(span_ns),
    data.processes.length > 1 && process.label,
  ];
  $("#picture h2 span").textContent = steps ? "A typical step" : whole;
  $("#picture h2 small").textContent = facts.filter(Boolean).join(" · ");
  pictureCanvas.ariaLabel = $("#picture h2").textContent;
}

// `processNumber` is null for the whole run, which shows the process with the most work.
function showPicture(processNumber) {
  const number = processNumber ?? data.lead_process, picture = data.pictures[number];
  const isEmpty = !picture?.rows.length || !picture.span_ns;
  $("#opening").hidden = $('nav [href="#picture"]').hidden = isEmpty;
  pictureView = null;
  if (isEmpty) return;
  const rows = pictureRows(picture), span = picture.span_ns;
  showPictureHeading(picture, data.processes[number]);
  $("#picture-names").replaceChildren(...rows.map(rowName));
  $("#picture .legend").replaceChildren(...pictureLegend(rows, span));
  $("#picture .remark").textContent = pictureRemark(picture);
  showStepChart(picture.steps, span);
  pictureView = { rows, span, from: 0, to: span };
  drawPicture();
}
