// Paints the picture of a step. `view` has the rows, and the times `from` and `to` at its edges.

const LEAST_TEXT_WIDTH = 34;
const TICK_SPACING = 90;
const TICK_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

const xOf = (view, ns) => ((ns - view.from) / (view.to - view.from)) * view.width;
const isInView = (view, slice) => slice.end >= view.from && slice.start <= view.to;

// For each colour, how much of each column of pixels its slices cover.
function coverageOf(view, slices, columns) {
  const coverage = new Map();
  const scale = columns / view.width;
  for (const { start, end, ns, label } of slices) {
    if (!coverage.has(label.colour)) coverage.set(label.colour, new Float32Array(columns));
    const covered = coverage.get(label.colour);
    const left = xOf(view, start) * scale, right = xOf(view, end) * scale;
    const density = end > start ? ns / (end - start) : 0;
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(columns, right); x++)
      covered[x] += density * (Math.min(x + 1, right) - Math.max(x, left));
  }
  return coverage;
}

// Most slices are narrower than a pixel. A column is as strong as it is covered, so a row looks as
// full as it was, and `faintest` keeps a lone short slice visible. Colours share a column's height,
// since a blend of two could pass for a third.
function paintSlices(pen, view, slices, { top, height, faintest, strength = 1 }) {
  const columns = pen.canvas.width, step = view.width / columns;
  const coverage = [...coverageOf(view, slices, columns)];
  coverage.sort(([a], [b]) => SLICE_COLOURS.indexOf(a) - SLICE_COLOURS.indexOf(b));
  for (let x = 0; x < columns; x++) {
    const total = sum(coverage, ([, covered]) => covered[x]);
    let y = top;
    pen.globalAlpha = strength * Math.min(1, faintest + total);
    for (const [colour, covered] of coverage) {
      if (!covered[x]) continue;
      pen.fillStyle = view.colours[colour];
      pen.fillRect(x * step, y, step, (height * covered[x]) / total);
      y += (height * covered[x]) / total;
    }
  }
  pen.globalAlpha = 1;
}

function fittedText(text, fits) {
  if (fits(text)) return text;
  let length = 0;
  while (fits(`${text.slice(0, length + 1)}…`)) length++;
  return `${text.slice(0, length)}…`;
}

// In little room, a finding says more than its cause, and a line's number more than its file.
function sliceText(row, { label }, fits) {
  if (row.kind === "idle" && label.finding) {
    const { rule } = data.findings[label.finding - 1];
    return fits(`${label.name} → ${rule}`) ? `${label.name} → ${rule}` : rule;
  }
  if (row.kind === "lines") {
    const place = label.name.replace(/^\S*\//, ""), [line] = place.split(" ");
    if (!fits(`${line} …`)) return line.replace(/^.*(?=:\d+$)/, "");
    return label.code ? `${place}  ${label.code}` : place;
  }
  return row.kind === "stream" ? label.name.replace(/^(\w+::)+/, "") : label.name;
}

// The wide slices get a name, and an edge that parts them from their neighbours.
function paintNames(pen, view, row, slices) {
  const named = row.kind === "idle" ? runsOf(slices, (label) => label) : slices;
  for (const slice of named) {
    const left = Math.max(0, xOf(view, slice.start));
    const width = Math.min(view.width, xOf(view, slice.end)) - left;
    if (width < 6 || slice.ns < 0.9 * (slice.end - slice.start)) continue;
    pen.fillStyle = view.colours.card;
    if (left > 0) pen.fillRect(left - 0.5, row.top, 1, row.height);
    if (width < LEAST_TEXT_WIDTH) continue;
    const { colour } = slice.label;
    pen.fillStyle = view.colours[colour === "line" ? "text" : colour === "copy" ? "card" : "ink"];
    const fits = (text) => pen.measureText(text).width <= width - 8;
    const text = fittedText(sliceText(row, slice, fits), fits);
    pen.fillText(text, left + 4, row.top + row.height / 2);
  }
}

function paintRow(pen, view, row) {
  if (row.kind === "lines")
    row.slices = gatherLines(row.runs, ((view.to - view.from) * LEAST_TEXT_WIDTH) / view.width);
  const slices = row.slices.filter((slice) => isInView(view, slice));
  if (row.beginsDevice) {
    pen.fillStyle = view.colours.rule;
    pen.fillRect(0, row.top - SPACE_ABOVE_DEVICE / 2, view.width, 1);
  }
  paintSlices(pen, view, slices, { ...row, faintest: row.kind === "idle" ? 0 : 0.25 });
  paintNames(pen, view, row, slices);
}

// A wash of each cause's colour, behind its device's streams.
function paintIdleBehind(pen, view, idle) {
  const { top } = view.rows.find((row) => row.beginsDevice && row.device === idle.device);
  const slices = idle.slices.filter((slice) => isInView(view, slice));
  paintSlices(pen, view, slices, { top, height: idle.top - top, faintest: 0, strength: 0.12 });
}

function paintAxis(pen, view) {
  const least = Math.max(1, ((view.to - view.from) * TICK_SPACING) / view.width);
  const power = 10 ** Math.floor(Math.log10(least));
  const spacing = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
  const [unit, name] = TICK_UNITS.find(([ns]) => ns <= view.to);
  for (let tick = Math.ceil(view.from / spacing) * spacing; tick <= view.to; tick += spacing) {
    const x = Math.round(xOf(view, tick)), text = tick ? `${tick / unit} ${name}` : "0";
    pen.fillStyle = view.colours.rule;
    pen.fillRect(x, 2, 1, view.height);
    pen.fillStyle = view.colours.muted;
    if (x + 4 + pen.measureText(text).width < view.width) pen.fillText(text, x + 4, 9);
  }
}

// Outlines the slice that is pointed at, with a line from a call to its work.
function paintPointed(pen, view, { row, slice }) {
  const twinIn = (row) => ({ row, slice: row.slices.find(({ call }) => call === slice.call) });
  const twins = slice.call ? view.rows.filter((another) => another !== row).map(twinIn) : [];
  const other = twins.find((twin) => twin.slice);
  const ends = [{ row, slice }, other].filter(Boolean).sort((a, b) => a.row.top - b.row.top);
  pen.strokeStyle = view.colours.text;
  pen.beginPath();
  for (const end of ends) {
    const left = xOf(view, end.slice.start);
    pen.rect(left, end.row.top, xOf(view, end.slice.end) - left, end.row.height);
  }
  if (other) {
    pen.moveTo(xOf(view, ends[0].slice.start), ends[0].row.top + ends[0].row.height);
    pen.lineTo(xOf(view, ends[1].slice.start), ends[1].row.top);
  }
  pen.stroke();
}

function paintSelection(pen, view, [from, to]) {
  pen.fillStyle = view.colours.accent;
  pen.globalAlpha = 0.2;
  pen.fillRect(xOf(view, from), 0, xOf(view, to) - xOf(view, from), view.height);
  pen.globalAlpha = 1;
}

// Returns a function that paints the pointer's marks over it, without painting the rows again.
function paintPicture(canvas, view) {
  const style = getComputedStyle(canvas), { width, height } = canvas.getBoundingClientRect();
  const names = [...SLICE_COLOURS, "accent", "card", "ink", "muted", "rule", "text"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`)]);
  Object.assign(view, { width, height, colours: Object.fromEntries(colours) });
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.scale(canvas.width / width, canvas.height / height);
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  paintAxis(pen, view);
  for (const row of view.rows) if (row.kind === "idle") paintIdleBehind(pen, view, row);
  for (const row of view.rows) paintRow(pen, view, row);
  const painted = pen.getImageData(0, 0, canvas.width, canvas.height);
  return ({ pointed, selection }) => {
    pen.putImageData(painted, 0, 0);
    if (pointed) paintPointed(pen, view, pointed);
    if (selection) paintSelection(pen, view, selection);
  };
}
