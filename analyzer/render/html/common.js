// The page's data, and what turns it into words and elements. Text from a trace enters the page
// only as text nodes and attribute values, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const report = data.report;
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const make = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...sentences) => make("p", { class: "note" }, sentences.filter(Boolean).join(" "));
const dim = (text) => make("span", { class: "dim" }, text);
const tag = (kind, text = kind) => make("span", { class: `tag ${kind}` }, text);
const swatch = (colour) => make("span", { class: "swatch", style: `background:var(--${colour})` });

const NONE = "\u2013";
const DOT = " \u00b7 ";
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const figure = (number) =>
  number == null ? NONE : number >= 99.95 ? count(Math.round(number)) : number.toPrecision(3);
const percent = (share) =>
  share == null ? NONE : share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;

function scaled(number, step, units) {
  let unit = 0;
  for (; number >= 999.5 && unit + 1 < units.length; unit++) number /= step;
  return `${unit ? figure(number) : Math.round(number)} ${units[unit]}`;
}
const duration = (ns) => (ns == null ? NONE : scaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"]));
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const totalTime = (sum) => (sum.clock === "events" ? "~" : "") + duration(sum.total_ns);
const medianTime = (problem) =>
  problem.gpu_ns == null && problem.event_ns != null
    ? `~${duration(problem.event_ns)}`
    : duration(problem.gpu_ns);

// A list that was cut to fit the page ends in {more: n}.
const kept = (list) => list.filter((item) => !item?.more);
const cutOff = (list) => list.at(-1)?.more ?? 0;

function listed(list, most = Infinity) {
  const shown = kept(list).slice(0, most);
  const more = kept(list).length - shown.length + cutOff(list);
  return shown.join(", ") + (more ? ` and ${count(more)} more` : "");
}

function ranges(list) {
  const runs = [];
  for (const number of kept(list)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  const words = runs.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return listed(cutOff(list) ? [...words, list.at(-1)] : words);
}

const baseName = (path) => (path ?? "").split("/").pop();
const programOf = (process) => `${baseName(process.program)} ${baseName(process.script)}`.trim();
const labelOf = (problem) => problem.label.replace("->", "\u2192");
const shortLabel = (problem) => labelOf(problem).slice(problem.api.length + 1) || problem.api;

// Integer products do operations, but no floating-point ones.
const operationOf = (problem) => (/^c?[iu]\d/.test(problem.types) ? "OP" : "FLOP");
const rateUnit = (problem) => `T${operationOf(problem)}/s`;
const RATE_UNIT =
  report.problems.some((one) => one.tflops && operationOf(one) === "OP") ? "TOP/s" : "TFLOP/s";

const UNIT_COLOURS = {
  "16-bit": "blue", fp32: "orange", tf32: "teal", fp8: "purple", int8: "green", fp64: "pink",
  fp4: "olive", bf16x9: "olive",
};
const colourOf = (problem) => UNIT_COLOURS[problem?.peak_unit] ?? "dim";

// Where two problems share an id, the costlier one answers for it.
const problemsById = new Map(report.problems.toReversed().map((problem) => [problem.id, problem]));
const findingsById = new Map();
for (const finding of report.findings) {
  for (const id of new Set([finding.problem, ...kept(finding.problems)])) {
    findingsById.set(id, [...(findingsById.get(id) ?? []), finding]);
  }
}
const findingsOf = (problem) => findingsById.get(problem.id) ?? [];
const kindOf = (finding) => (finding.accepted ? "accepted" : finding.kind);
const kindsOf = (problem) => [...new Set(findingsOf(problem).map(kindOf))];

function showTip(text, x, y) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(y + 16, innerHeight - tip.offsetHeight - 4)}px`;
}
const hideTip = () => showTip("", 0, 0);
