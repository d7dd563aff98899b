// Where the GPU's time went, and the calls that failed. Both are of the whole run.

function shareBar(fraction, colour) {
  const bar = element("i");
  if (colour) bar.style.background = `var(--${colour})`;
  bar.style.width = percent(fraction);
  return element("span", { className: "meter", title: share(fraction) }, bar);
}

function showGpu({ headline, idle, remarks }) {
  const causes = idle.map(([time, cause, fraction, kind]) => {
    const bar = shareBar(fraction, IDLE_CAUSES[kind]?.colour ?? "mixed");
    return element("li", {}, element("strong", {}, time), bar, element("span", {}, cause));
  });
  $("#gpu .content").append(
    element("p", { className: "headline" }, headline),
    element("ul", {}, causes),
    ...remarks.map((text) => element("p", { className: "remark" }, text)),
  );
}

function showFailures({ grave, routine }) {
  const items = (lines) => lines.map((text) => element("li", {}, text));
  const probes = foldedList("Probes by libraries, and getters' answers", items(routine));
  $("#failures .content").append(element("ul", {}, items(grave)), probes ?? "");
}

function setUpOverview() {
  if (data.gpu) showGpu(data.gpu);
  showFailures(data.failures);
  setUpGraphs();
}

// `processNumber` is null for the whole run.
function showOverview(processNumber) {
  const isWhole = processNumber === null;
  const { grave, routine } = data.failures;
  $("#gpu").hidden = !isWhole || !data.gpu;
  $("#failures").hidden = !isWhole || !(grave.length + routine.length);
  $("#graphs").hidden = !isWhole || !data.graphs.length;
  $("#lines").hidden = !isWhole || !data.lines.length;
}
