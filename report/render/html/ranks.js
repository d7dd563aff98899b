// The table of a job's ranks. Its first row is the heading, and its last column the mark.

function showRanks({ table: [heading, ...rows], conclusion }) {
  const line = (tag, cells, className) =>
    element("tr", { className }, cells.map((text) => element(tag, {}, text)));
  const table = element(
    "table",
    {},
    element("thead", {}, line("th", heading, "")),
    element("tbody", {}, rows.map((cells) => line("td", cells, cells.at(-1) ? "marked" : ""))),
  );
  $("#ranks").hidden = false;
  $("#ranks .content").append(
    element("p", { className: "headline" }, conclusion),
    element("div", { className: "scroller" }, table),
  );
}
