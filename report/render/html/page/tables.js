// Draws any table of the report, with columns that sort.

const TABLE_ROWS = 15;
const OPEN_TABLES = 3; // of one kind; a server may have thousands of graphs

function shareBar(fraction, colour) {
  const bar = element("i");
  if (colour) bar.style.background = `var(--${colour})`;
  bar.style.width = percent(fraction);
  return element("span", { className: "meter", title: share(fraction) }, bar);
}

class Table {
  constructor({ columns, cells, is_account: isAccount }) {
    this.columns = columns.map(([title, style]) => ({ title, style }));
    const all = rowsOf(cells, 3, (text, value, extra) => ({
      text: data.texts[text],
      value,
      extra: data.texts[extra],
    }));
    this.rows = rowsOf(all, columns.length, (...row) => row);
    this.isAccount = isAccount;
    this.limit = TABLE_ROWS;
    this.sortedBy = null;
    this.content = element("div");
    if (this.rows.length) this.draw();
  }

  sortBy(number) {
    const isText = ["name", "prose"].includes(this.columns[number].style);
    this.descends = number === this.sortedBy ? !this.descends : !isText;
    this.sortedBy = number;
    const order = (a, b) =>
      a.value - b.value || (isText ? a.text.localeCompare(b.text, "en", { numeric: true }) : 0);
    this.rows.sort((a, b) => (this.descends ? -1 : 1) * order(a[number], b[number]));
    this.draw();
    this.content.querySelector("th[aria-sort] button").focus();
  }

  heading({ title, style }, number) {
    const text = /\d/.test(title) ? title : title.charAt(0).toUpperCase() + title.slice(1);
    const button = element("button", { type: "button", onclick: () => this.sortBy(number) }, text);
    const cell = element("th", { className: style }, title && button);
    if (number === this.sortedBy)
      cell.setAttribute("aria-sort", this.descends ? "descending" : "ascending");
    return cell;
  }

  line(row) {
    const cells = row.map(({ text, value, extra }, number) => {
      const className = this.columns[number].style;
      if (className === "share") return element("td", { className }, shareBar(value, extra));
      return element("td", { className, title: extra }, text || (className === "amount" && "–"));
    });
    const isMarked = cells.some((cell) => cell.className === "mark" && cell.textContent);
    return element("tr", { className: isMarked ? "marked" : "" }, cells);
  }

  draw() {
    const headings = this.columns.map((column, number) => this.heading(column, number));
    const table = element(
      "table",
      {},
      !this.isAccount && element("thead", {}, element("tr", {}, headings)),
      element("tbody", {}, this.rows.slice(0, this.limit).map((row) => this.line(row))),
    );
    const more = moreButton(this.limit, this.rows.length, () => {
      this.limit = Infinity;
      this.draw();
    });
    const scrolled = this.content.firstChild?.scrollLeft ?? 0;
    this.content.replaceChildren(element("div", { className: "scroller" }, table), more ?? "");
    this.content.firstChild.scrollLeft = scrolled;
  }
}

function accountOf(table) {
  const heading = element("h3", {}, table.title, " ", element("small", {}, table.remark));
  return element("div", { id: table.name }, heading, new Table(table).content);
}

function entryOf(table, number) {
  if (!table.remark) return new Table(table).content;
  const entry = element("details", {}, element("summary", {}, table.remark));
  const fill = () => entry.childElementCount > 1 || entry.append(new Table(table).content);
  entry.ontoggle = fill;
  entry.open = number < OPEN_TABLES;
  if (entry.open) fill();
  return entry;
}

// The tables of one name share a section. That of the ranks comes before the findings.
function showTables({ tables }) {
  $("#accounts").replaceChildren(...tables.filter((table) => table.is_account).map(accountOf));
  $("#first-tables").replaceChildren();
  $("#tables").replaceChildren();
  const others = tables.filter((table) => !table.is_account);
  for (const id of new Set(others.map(({ name }) => name))) {
    const own = others.filter(({ name }) => name === id);
    const card = element("div", { className: "card" }, own.map(entryOf));
    const section = element("section", { id }, element("h2", {}, own[0].title), card);
    $(id === "ranks" ? "#first-tables" : "#tables").append(section);
  }
}
