// Where the GPU's time went, and the calls that failed. Both are of the whole run.

function showFailures({ grave, routine }) {
  const items = (lines) => lines.map((text) => element("li", {}, text));
  const probes = foldedList("Probes by libraries, and getters' answers", items(routine));
  $("#failures .content").append(element("ul", {}, items(grave)), probes ?? "");
}

function setUpOverview() {
  $("#steady-state").textContent = data.steady_state;
  const remarks = data.remarks.map((text) => element("p", { className: "remark" }, text));
  $(data.steady_state ? "#gpu .card" : "#steps").append(...remarks);
  showFailures(data.failures);
}

// `processNumber` is null for the whole run.
function showOverview(processNumber) {
  const isWhole = processNumber === null;
  const { grave, routine } = data.failures;
  $("#gpu").hidden = !isWhole || !data.view.tables.some((table) => table.is_account);
  $("#steps").hidden = !isWhole;
  $("#failures").hidden = !isWhole || !(grave.length + routine.length);
}
