// What the pointer and the keys do to the picture of a step.

const POINTER_REACH = 3; // pixels
const CLOSEST_ZOOM_NS = 1000;
// How far each key moves the two edges, in widths of the view.
const KEY_MOVES = {
  "+": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.25, -0.25], ArrowRight: [0.25, 0.25],
};

const pictureCanvas = $("#picture canvas");
let pictureView = null, markPicture;

function drawPicture() {
  if (!pictureView) return;
  const { from, to, span } = pictureView;
  markPicture = paintPicture(pictureCanvas, pictureView);
  const isWhole = to - from >= span;
  $("#picture-reset").disabled = isWhole;
  $("#picture-status").textContent = isWhole ? "Drag to zoom" : `Showing ${duration(to - from)}`;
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
  const zoomOut = () => zoomPicture(0, pictureView.span);
  pictureCanvas.onkeydown = (event) => {
    const { from, to } = pictureView, move = KEY_MOVES[event.key];
    if (event.key === "Escape") zoomOut();
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    zoomPicture(from + move[0] * (to - from), to + move[1] * (to - from));
  };
  $("#picture-reset").onclick = zoomOut;
  setUpPointer();
  new ResizeObserver(drawPicture).observe($("#picture-plot"));
}
