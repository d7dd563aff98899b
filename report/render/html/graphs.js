// What each launched CUDA graph holds.

const GRAPH_ROWS = 5;
const OPEN_GRAPHS = 3;

// A graph's table is drawn when it is opened, since a server may have thousands.
function graphEntry({ headline, work }, number) {
  const id = `graph-${number}`;
  const columns = [
    column("Work", "name", String),
    column("Runs", "runs", count),
    column("Captured at", "line", String),
  ];
  const table = new Table(`#${id}`, columns, "Runs", "There is nothing to list.");
  table.limit = GRAPH_ROWS;
  return element(
    "details",
    { id, open: number < OPEN_GRAPHS, ontoggle: () => table.show(work) },
    element("summary", {}, headline),
    element("div", { className: "content" }),
  );
}

function setUpGraphs() {
  $("#graphs .card").append(...data.graphs.map(graphEntry));
}
