// The summary, the verdict, the coverage, the theme and the process filter; and the start.

const MAX_OPTION_LENGTH = 70;
const MOST_OPEN_WARNINGS = 2; // More would push the picture off the screen.

function outcomeOf(findings) {
  const parts = ["error", "warning", "note"].flatMap((severity) => {
    const number = findings.filter((finding) => finding.severity === severity).length;
    return number ? [amount(number, severity)] : [];
  });
  return parts.join(", ") || (data.steady_state ? "no rule applies" : "no findings");
}

function showSummary(view, processNumber) {
  const process = data.processes[processNumber];
  $("h1").textContent = process ? outcomeOf(findingsOf(processNumber)) : data.outcome;
  const only = process ?? (data.processes.length === 1 ? data.processes[0] : null);
  $("#subject").textContent = only
    ? `${only.command} (${only.label}${only.finished ? "" : ", unfinished"})`
    : data.subject;
  const figures = [
    ["CUDA calls", count(view.calls)],
    ["API time", duration(sum(view.apis, (api) => api.total_ns))],
    [data.is_recent_past ? "Only the last" : "Run time", duration(view.span_ns)],
  ];
  if (data.is_recent_past) $("#step-range").textContent = "in the recent past";
  $("#figures").replaceChildren(
    ...figures.map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    ),
  );
}

// `processNumber` is null for the whole run.
function showView(processNumber) {
  const view = processNumber === null ? data.view : data.processes[processNumber].view;
  showSummary(view, processNumber);
  showOverview(processNumber);
  showPicture(processNumber);
  showFindings(processNumber);
  timeFlame.show(view);
  showMemory(view.memory);
  showCharts(view);
  showTables(view);
}

function showGate({ passed, sentence, fixed }) {
  const lines = fixed.map((line) => element("div", {}, `Fixed: ${line}`));
  const className = passed ? "notice gate passed" : "notice gate";
  $("#notices").append(element("div", { className }, `Gate: ${sentence}`, lines));
}

function showCoverage() {
  // What casts doubt on every figure must not wait at the foot of the page.
  const warnings = data.coverage.filter(([label]) => label === "Warning").map(([, text]) => text);
  const items = warnings.map((text) => element("li", {}, text));
  const shown = warnings.length > MOST_OPEN_WARNINGS
    ? [foldedList(`${amount(warnings.length, "warning")} about this report`, items)]
    : warnings;
  for (const notice of [data.simulated, data.no_gpu_time, ...shown].filter(Boolean))
    $("#notices").append(element("div", { className: "notice" }, notice));
  data.coverage.forEach(([label, text, isProblem], i) => {
    if (label !== data.coverage[i - 1]?.[0])
      $("#coverage dl").append(element("dt", { className: isProblem ? "problem" : "" }, label));
    $("#coverage dl").append(element("dd", {}, text));
  });
}

function setUpFilter() {
  const select = $("#process");
  select.hidden = data.processes.length < 2;
  select.append(new Option(`All ${count(data.processes.length)} processes`));
  for (const { label, command } of data.processes)
    select.append(new Option([...`${label}: ${command}`].slice(0, MAX_OPTION_LENGTH).join("")));
  select.onchange = () => showView(select.selectedIndex ? select.selectedIndex - 1 : null);
}

function setUpTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  let isOpposite = false;
  const apply = () => {
    const isDark = systemIsDark.matches !== isOpposite;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    $("#theme").textContent = isDark ? "Light theme" : "Dark theme";
    drawPicture();
  };
  $("#theme").onclick = () => {
    isOpposite = !isOpposite;
    apply();
  };
  systemIsDark.onchange = () => {
    isOpposite = false;
    apply();
  };
  apply();
}

document.title = `cudaspy: ${data.subject}${data.simulated ? " (simulated)" : ""}`;
setUpTheme();
setUpFilter();
setUpOverview();
setUpPicture();
timeFlame.setUp(data.view);
if (data.view.memory) peakFlame.setUp(data.view.memory);
if (data.gate) showGate(data.gate);
showCoverage();
showView(null);
