// The run's data, and what all parts of the page share: elements, numbers and the tooltip.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);

// Strings become text nodes. Nothing in the page parses markup, so a name cannot become any.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) made.append(child);
  return made;
}

// Cuts a flat array into rows, and makes something of each.
function rowsOf(flat, width, make) {
  const rows = [];
  for (let at = 0; at < flat.length; at += width) rows.push(make(...flat.slice(at, at + width)));
  return rows;
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const percent = (fraction) => `${100 * fraction}%`;

// These five read as their namesakes in base/text.c do.
const countFormat = new Intl.NumberFormat("en-US");
const count = (number) => countFormat.format(number);
const amount = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function duration(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; ns >= 999.5 && unit + 1 < units.length; unit++) ns /= 1000;
  return `${ns.toFixed(!unit || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

function size(bytes) {
  if (bytes < 1024) return amount(bytes, "byte");
  const units = ["KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.length; unit++) bytes /= 1024;
  return `${bytes < 100 ? Number(bytes.toPrecision(3)) : bytes.toFixed(0)} ${units[unit]}`;
}

function share(fraction) {
  if (!(fraction >= 0.001)) return "under 0.1%";
  return `${(100 * fraction).toFixed(fraction < 0.0995 ? 1 : 0)}%`;
}

const emptyNote = (text) => element("p", { className: "empty" }, text);

// The button below a list that shows only its start; null if nothing is left out.
function moreButton(shown, total, onclick) {
  if (shown >= total) return null;
  const text = `Show all ${count(total)}`;
  return element("button", { type: "button", className: "more", onclick }, text);
}

function showTip(x, y, title, ...lines) {
  const tip = $("#tip");
  const rest = lines.filter(Boolean).map((line) => element("div", {}, line));
  tip.replaceChildren(element("strong", {}, title), ...rest);
  tip.hidden = false;
  const left = Math.min(x + 12, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const top = y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - tip.offsetHeight - 10;
  tip.style.transform = `translate(${Math.max(8, left)}px, ${Math.max(8, top)}px)`;
}

function hideTip() {
  $("#tip").hidden = true;
}
