// The picture of a step: its heading, its legend, and what the pointer and the keys do.

const POINTER_REACH = 3; // pixels
const CLOSEST_ZOOM_NS = 1000;
const MOST_LINKS = 3; // for one cause

const pictureCanvas = $("#picture canvas");
let pictureView = null, markPicture;

function drawPicture() {
  if (!pictureView) return;
  const { from, to, span } = pictureView;
  markPicture = paintPicture(pictureCanvas, pictureView);
  $("#picture-reset").disabled = to - from >= span;
  $("#picture-status").textContent = to - from < span ? `Showing ${duration(to - from)}` : "Drag to zoom";
}

function zoomPicture(from, to) {
  const { span } = pictureView;
  const length = Math.min(span, Math.max(CLOSEST_ZOOM_NS, to - from));
  pictureView.from = Math.max(0, Math.min(span - length, from));
  pictureView.to = pictureView.from + length;
  hideTip();
  drawPicture();
}

function timeAt({ clientX }) {
  const { from, to, width } = pictureView;
  const part = (clientX - pictureCanvas.getBoundingClientRect().left) / width;
  return from + (to - from) * Math.max(0, Math.min(1, part));
}

// The nearest slice within reach; null if there is none.
function sliceAt(event) {
  const { rows, from, to, width } = pictureView;
  const y = event.clientY - pictureCanvas.getBoundingClientRect().top, time = timeAt(event);
  const row = rows.find(({ top, height }) => y >= top && y < top + height);
  let nearest = null, least = ((to - from) * POINTER_REACH) / width;
  for (const slice of row?.slices ?? []) {
    const distance = Math.max(0, slice.start - time, time - slice.end);
    if (distance < least) [nearest, least] = [slice, distance];
  }
  return nearest && { row, slice: nearest };
}

function sliceTip({ row, slice: { label, ns, number, start, end } }) {
  const time = `${isOnGpu(row) ? "about " : ""}${duration(ns)}`;
  const many = amount(number, ROW_KINDS[row.kind].noun);
  const isBundle = number > 1 && row.kind !== "lines";
  const isCut = start === 0 || end === pictureView.span;
  const finding = data.findings[label.finding - 1];
  return [
    row.kind === "idle" ? `Idle ${label.detail}` : label.name,
    row.kind === "lines" ? `${many} in ${time}`
      : isBundle ? `The longest of ${many} that take ${time} together`
      : `${time}${isCut ? " within the picture" : ""}`,
    row.kind !== "idle" && label.detail !== label.name && label.detail,
    [row.kind !== "idle" && label.line, label.code].filter(Boolean).join(": "),
    finding && `Click for ${finding.severity}[${finding.rule}]: ${finding.headline}`,
  ];
}

function pointAt(event) {
  const pointed = sliceAt(event);
  markPicture({ pointed });
  pictureCanvas.style.cursor = pointed?.slice.label.finding ? "pointer" : "";
  if (pointed) showTip(event.clientX, event.clientY, ...sliceTip(pointed));
  else hideTip();
}

function setUpPointer() {
  let pressed = null;
  const selectionTo = (event) =>
    pressed && Math.abs(event.clientX - pressed.clientX) > POINTER_REACH
      ? [timeAt(pressed), timeAt(event)].sort((a, b) => a - b)
      : null;
  pictureCanvas.onpointerdown = (event) => {
    if (event.button) return;
    pressed = event;
    pictureCanvas.setPointerCapture(event.pointerId);
  };
  pictureCanvas.onpointermove = (event) => {
    const selection = selectionTo(event);
    if (!selection) return pointAt(event);
    hideTip();
    markPicture({ selection });
  };
  pictureCanvas.onpointerup = (event) => {
    const selection = selectionTo(event), finding = pressed && sliceAt(event)?.slice.label.finding;
    pressed = null;
    if (selection) zoomPicture(...selection);
    else if (finding) goToFinding(finding);
  };
  pictureCanvas.onpointerleave = pictureCanvas.onpointercancel = () => {
    pressed = null;
    hideTip();
    markPicture({});
  };
}

function setUpPicture() {
  // How far each key moves the two edges, in widths of the view.
  const moves = { "+": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.25, -0.25], ArrowRight: [0.25, 0.25] };
  const zoomOut = () => zoomPicture(0, pictureView.span);
  pictureCanvas.onkeydown = (event) => {
    const { from, to } = pictureView, move = moves[event.key];
    if (event.key === "Escape") zoomOut();
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    zoomPicture(from + move[0] * (to - from), to + move[1] * (to - from));
  };
  $("#picture-reset").onclick = zoomOut;
  setUpPointer();
  new ResizeObserver(drawPicture).observe($("#picture-plot"));
}

function swatch(colour) {
  const patch = element("i");
  patch.style.background = `var(--${colour})`;
  return patch;
}

function findingLink(number) {
  const { rule, headline } = data.findings[number - 1];
  const onclick = (event) => {
    event.preventDefault();
    goToFinding(number);
  };
  return element("a", { href: `#finding-${number}`, title: headline, onclick }, rule);
}

function pictureLegend(rows) {
  const colours = new Set(rows.flatMap((row) => row.slices.map(({ label }) => label.colour)));
  const plain = rows.some(isOnGpu)
    ? { kernel: "kernels", copy: "copies" }
    : { launching: "launches", sync: "waits", compiling: "compiling", "slow-call": "other calls" };
  const keys = Object.entries(plain).filter(([colour]) => colours.has(colour));
  const causes = idleTotals(rows).map(({ colour, text, ns, findings }) =>
    element("span", { className: "cause" }, swatch(colour), element("strong", {}, duration(ns)),
      ` idle ${text}`, findings.slice(0, MOST_LINKS).map(findingLink)),
  );
  return [...keys.map(([colour, text]) => element("span", {}, swatch(colour), text)), ...causes];
}

function pictureRemark(picture) {
  const devices = picture.rows.filter((row) => row.kind === "idle").length;
  return [
    picture.has_gpu_time
      ? "The GPU's rows are estimated from samples."
      : "Without GPU time, only the host can be drawn.",
    devices > 1 && `Idle times are averages over ${devices} GPUs.`,
    !picture.steps && "No steps were found.",
    !picture.steps && picture.has_lost_calls && "The profile keeps only the latest calls.",
    picture.rows_left_out &&
      `This leaves out the ${amount(picture.rows_left_out, "row")} with the least in them; --format perfetto has all.`,
  ].filter(Boolean).join(" ");
}

function rowName(row, i, rows) {
  const name = element("div", {}, row.name);
  name.style.height = `${row.height}px`;
  name.style.marginTop = `${row.top - (i ? rows[i - 1].top + rows[i - 1].height : 0)}px`;
  return name;
}

// `processNumber` is null for the whole run, which shows the process with the most work.
function showPicture(processNumber) {
  const number = processNumber ?? data.lead_process, picture = data.pictures[number];
  pictureView = null;
  $("#opening").hidden = $('nav [href="#picture"]').hidden = !picture?.rows.length || !picture.span_ns;
  if ($("#opening").hidden) return;
  const { steps, span_ns: span } = picture, rows = pictureRows(picture);
  const title = steps ? "A typical step" : picture.has_gpu_time ? "From first work to last" : "The CUDA calls";
  const facts = [
    steps && `step ${count(steps.drawn)} of ${count(steps.count)}`,
    duration(span),
    data.processes.length > 1 && data.processes[number].label,
  ].filter(Boolean).join(" · ");
  $("#picture h2 span").textContent = title;
  $("#picture h2 small").textContent = facts;
  pictureCanvas.ariaLabel = `${title}: ${facts}`;
  $("#picture-names").replaceChildren(...rows.map(rowName));
  $("#picture-causes").replaceChildren(...pictureLegend(rows));
  $("#picture .remark").textContent = pictureRemark(picture);
  showStepChart(steps, span);
  pictureView = { rows, span, from: 0, to: span };
  drawPicture();
}
