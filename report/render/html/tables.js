// The sortable tables of lines, APIs and kernels.

const TABLE_ROWS = 15;
const LINE_ROWS = 5;

// A column has a title, a `value` to sort by, and the `text` to show. The first is of names.
class Table {
  constructor(section, columns, sortedBy, nothing) {
    Object.assign(this, { section, columns, nothing, rows: [], limit: TABLE_ROWS });
    this.sortedBy = columns.find(({ title }) => title === sortedBy);
    this.descends = true;
  }

  show(rows) {
    this.rows = rows;
    this.draw();
  }

  sortBy(column) {
    this.descends = column === this.sortedBy ? !this.descends : column !== this.columns[0];
    this.sortedBy = column;
    this.draw();
    $(`${this.section} th[aria-sort] button`).focus();
  }

  heading(column) {
    const onclick = () => this.sortBy(column);
    const cell = element("th", {}, element("button", { type: "button", onclick }, column.title));
    if (column === this.sortedBy)
      cell.setAttribute("aria-sort", this.descends ? "descending" : "ascending");
    return cell;
  }

  line(row) {
    const cells = this.columns.map(({ text }) => element("td", {}, text(row)));
    cells[0].title = row.fullName ?? row.name;
    return element("tr", {}, cells);
  }

  draw() {
    const content = $(`${this.section} .content`);
    if (!this.rows.length) return content.replaceChildren(emptyNote(this.nothing));
    const { value } = this.sortedBy;
    const order = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en") : a - b);
    const sign = this.descends ? -1 : 1;
    const sorted = [...this.rows].sort((a, b) => sign * order(value(a), value(b)));
    const table = element(
      "table",
      {},
      element("thead", {}, element("tr", {}, this.columns.map((column) => this.heading(column)))),
      element("tbody", {}, sorted.slice(0, this.limit).map((row) => this.line(row))),
    );
    const more = moreButton(this.limit, sorted.length, () => {
      this.limit = Infinity;
      this.draw();
    });
    const scrolled = content.firstChild?.scrollLeft ?? 0;
    content.replaceChildren(element("div", { className: "scroller" }, table), more ?? "");
    content.firstChild.scrollLeft = scrolled;
  }
}

function column(title, key, format) {
  return { title, value: (row) => row[key], text: (row) => format(row[key], row) };
}

const timeColumn = (title, key) =>
  column(title, key, (ns, api) => (api.timed_calls ? duration(ns) : "–"));

const shapeColumn = (title, key, prefix) => ({
  title,
  value: (kernel) => kernel[key].split("x").reduce((product, size) => product * size, 1),
  text: (kernel) => (prefix && kernel.varies ? prefix : "") + (kernel[key] || "–"),
});

const apiTable = new Table(
  "#apis",
  [
    column("API", "name", (name, api) => (api.inferred_calls ? `${name} (inferred)` : name)),
    column("Calls", "calls", count),
    column("Errors", "errors", count),
    column("Share", "share", shareBar),
    timeColumn("Total", "total_ns"),
    timeColumn("Median", "median_ns"),
    timeColumn("p99", "p99_ns"),
    timeColumn("Max", "max_ns"),
  ],
  "Total",
  "No call was timed.",
);

const lineTable = new Table(
  "#lines",
  [
    column("Line", "name", String),
    column("Calls", "calls", count),
    column("Total", "ns", duration),
    column("Mostly in", "api", String),
  ],
  "Total",
  "No call was timed.",
);
lineTable.limit = LINE_ROWS;

const launchColumns = [
  shapeColumn("Grid", "grid", "up to "),
  shapeColumn("Block", "block"),
  column("From", "origin", String),
];

const kernelTable = new Table(
  "#kernels",
  [
    column("Kernel", "name", String),
    column("Launches", "launches", count),
    column("Total", "ns", duration),
    ...launchColumns,
  ],
  "Launches",
  "No kernel launch was seen.",
);

const gpuWorkTable = new Table(
  "#kernels",
  [
    column("Work", "name", String),
    column("Launches", "launches", count),
    column("GPU time", "gpuNs", (ns) => (ns === null ? "–" : duration(ns))),
    column("On the host", "ns", duration),
    ...launchColumns,
  ],
  "GPU time",
);

function showKernels(view) {
  const rowOf = (name, full, launches, ns, grid, block, varies, gpuNs, origin) => ({
    name: data.texts[name],
    fullName: data.texts[full],
    grid: data.texts[grid],
    block: data.texts[block],
    launches,
    ns,
    varies,
    gpuNs,
    origin: data.texts[origin],
  });
  const rows = rowsOf(view.kernels, rowOf.length, rowOf);
  const hasGpuTime = rows.some(({ gpuNs }) => gpuNs !== null);
  $("#kernels h2 span").textContent = hasGpuTime ? "GPU work" : "Kernels";
  $("#kernels small").textContent = hasGpuTime
    ? "GPU time is estimated from samples"
    : "times are of the launch on the host, not of the kernel";
  (hasGpuTime ? gpuWorkTable : kernelTable).show(rows);
}

function showTables(view) {
  const totalNs = sum(view.api_rows, (api) => api.total_ns) || 1;
  lineTable.show(data.lines);
  apiTable.show(view.api_rows.map((api) => ({ ...api, share: api.total_ns / totalNs })));
  $("#apis small").textContent =
    view === data.view ? "" : "calls too cheap to time are counted for the whole run only";
  showKernels(view);
}
