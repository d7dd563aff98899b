// The findings, each with its source lines and its fix.

const OPEN_FINDINGS = 2;

function sourceExcerpt({ lines, first, line }) {
  if (!lines.length) return null;
  const indents = lines.filter((text) => text.trim()).map((text) => text.search(/\S/));
  const indent = Math.min(...indents);
  const rows = lines.map((text, i) =>
    element(
      "span",
      { className: first + i === line ? "line marked" : "line" },
      element("span", { className: "number" }, first + i),
      element("code", {}, text.slice(indent)),
    ),
  );
  return element("pre", {}, rows);
}

function foldedList(title, items) {
  if (!items.length) return null;
  return element("details", {}, element("summary", {}, title), element("ol", {}, items));
}

function findingBody(finding, processNumber) {
  const calls = finding.calls_by_process;
  const isShared = processNumber !== null && Object.keys(calls).length > 1;
  const places = finding.places.map((place) =>
    element("figure", {}, element("figcaption", {}, place.caption), sourceExcerpt(place)),
  );
  const frames = finding.stack.map(([text, isUsers]) =>
    element("li", { className: isUsers ? "own" : "" }, text),
  );
  const reference = `cudaspy explain ${finding.rule} · fingerprint ${finding.fingerprint}`;
  return element(
    "div",
    { className: "body" },
    finding.evidence && element("p", {}, finding.evidence),
    isShared && element("p", {}, `This process made ${amount(calls[processNumber], "call")}.`),
    element("div", { className: "places" }, places),
    element(
      "p",
      { className: "fix" },
      element("strong", {}, "Fix: "),
      finding.advice,
      finding.saving && element("em", {}, ` ${finding.saving}`),
    ),
    foldedList("Callers", finding.callers.map((text) => element("li", {}, text))),
    foldedList(`Stack, ${amount(frames.length, "frame")}`, frames),
    element("p", { className: "aside" }, reference),
  );
}

function findingCard(finding, position, processNumber) {
  const standing = finding.standing && element("small", {}, ` (${finding.standing})`);
  const summary = element(
    "summary",
    {},
    element("span", { className: "severity" }, finding.severity),
    element("span", { className: "headline" }, finding.headline, standing),
    element("span", { className: "rule" }, finding.rule),
    element("span", { className: "cost" }, `${finding.location} · ${finding.cost}`),
  );
  const card = element("details", { className: `card finding ${finding.severity}` }, summary);
  card.id = `finding-${data.findings.indexOf(finding) + 1}`;
  // Most are never opened, and each has a whole stack in it.
  const fill = () => card.children.length > 1 || card.append(findingBody(finding, processNumber));
  card.ontoggle = fill;
  card.open = position < (finding.severity === "note" ? 1 : OPEN_FINDINGS);
  if (card.open) fill();
  return card;
}

function findingsOf(processNumber) {
  return data.findings.filter((f) => processNumber === null || processNumber in f.calls_by_process);
}

function showFindings(processNumber) {
  const cards = findingsOf(processNumber).map((f, i) => findingCard(f, i, processNumber));
  const text = data.steady_state ? "No rule applies." : "No findings.";
  const none = element("div", { className: "card" }, emptyNote(text));
  $("#findings .content").replaceChildren(...(cards.length ? cards : [none]));
}

// `number` is a finding's place in the whole run's list, from 1.
function goToFinding(number) {
  if (!$(`#finding-${number}`)) { // Only other processes have it.
    $("#process").selectedIndex = 0;
    showView(null);
  }
  const card = $(`#finding-${number}`);
  card.open = true;
  card.scrollIntoView();
  card.firstChild.focus({ preventScroll: true, focusVisible: true });
  hideTip();
}
