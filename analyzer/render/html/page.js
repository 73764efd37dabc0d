// The head of the page, and the order of its parts.

const distinct = (values) => listed([...new Set(values.filter(Boolean))], 3);
const lengthOf = (key) => report[key].length + (data.left_out[key] ?? 0);

function addHead() {
  const ofProcesses = (key) => report.processes.flatMap((process) => kept(process[key]));
  const programs = distinct(report.processes.map(programOf));
  const versions = distinct(ofProcesses("libraries").map((library) => library.version));
  document.title = `${programs}${DOT}gemmscope`;
  byId("programs").textContent = programs;
  byId("platform").textContent = [
    distinct(ofProcesses("gpus").map((gpu) => gpu.name)),
    versions && `cuBLAS ${versions}`,
    lengthOf("processes") > 1 && `${count(lengthOf("processes"))} processes`,
    report.other_runs && `${counted(report.other_runs, "other run")} not read`,
    report.filter && `only ${report.filter}`,
  ].filter(Boolean).join(DOT);
  byId("version").textContent = `gemmscope ${report.gemmscope}`;
}

const steadyFigures = (steady) => [
  ["Steady state", duration(steady.wall_ns), `after ${duration(steady.start_ns)} of start-up`],
  ["GPU idle in it", percent(Math.max(1 - steady.gpu_in_products - steady.gpu_in_others, 0)),
    `${percent(steady.gpu_in_products)} in products, ${percent(steady.gpu_in_others)} in other kernels`],
  ["Host at work in it", percent(steady.host_working), `${percent(steady.host_in_cublas)} inside cuBLAS`],
];

function addFigures() {
  const ran = report.calls - report.failed;
  const kinds = Object.entries(data.kinds);
  const byEvents = report.types.some((sum) => sum.clock === "events");
  const figures = [
    ["Findings", count(kinds.reduce((sum, [, number]) => sum + number, 0)),
      kinds.map(([kind, number]) => tag(kind, `${count(number)} ${kind}`))],
    ["Calls", count(report.calls),
      counted(lengthOf("problems"), "problem") + (report.failed ? `, ${count(report.failed)} failed` : "")],
    ["GPU time", totalTime({ total_ns: report.total_ns, clock: byEvents && "events" }),
      report.timed < ran && report.timed ? `estimated; ${count(report.timed)} timed`
        : `${counted(report.timed, "call")} timed`],
    ...(report.step_share ? [["Fixes would save", percent(report.step_share), "of a step; see the slow findings"]]
      : report.saved_ns ? [["Fixes would save", duration(report.saved_ns), "see the slow findings"]] : []),
    ...(report.steady ? steadyFigures(report.steady) : []),
    ["Of all GPU time", percent(report.seen_share),
      report.seen_share == null ? "not known" : "in these calls"],
    ...(report.gpu_busy == null ? [] : [["GPU busy", percent(report.gpu_busy), `of ${duration(report.wall_ns)}`]]),
    ["Results checked", report.checked ? count(report.checked) : "None",
      report.checked ? `${counted(Math.max(ran - report.checked, 0), "call")} not checked`
        : "--verify checks them"],
  ];
  byId("figures").append(...figures.map(([name, value, below]) => make("div", {},
    make("dt", {}, name), make("dd", { class: "figure" }, value), make("dd", { class: "dim" }, below))));
}

function addLeftOut() {
  const parts = Object.entries(data.left_out).map(([key, number]) =>
    `${count(number)} of ${count(lengthOf(key))} ${key.replace("_", " ")}`);
  byId("left-out").hidden = parts.length === 0;
  byId("left-out").textContent = `Left out to keep this page small: ${parts.join(", ")}. ` +
    "The totals count them, and gemmscope report --format json lists them.";
}

// A few rules start with a finding open, and each folds all but its first findings.
function addFindings(section) {
  if (Object.keys(data.kinds).length === 0) section.append(make("p", { class: "dim" }, "No findings."));
  const rules = new Map();
  for (const finding of report.findings.filter((one) => !one.minor)) {
    const key = `${kindOf(finding)} ${finding.rule}`;
    rules.set(key, [...(rules.get(key) ?? []), finding]);
  }
  for (const [place, findings] of [...rules.values()].entries()) {
    const [kind, rest] = [kindOf(findings[0]), findings.slice(3)];
    const open = place < 3 && kind !== "notice" && kind !== "accepted";
    section.append(...findings.slice(0, 3).map((finding, i) => findingView(finding, open && i === 0)));
    if (rest.length === 0) continue;
    section.append(make("details", { class: `finding ${kind}` },
      make("summary", { class: "dim" }, `${count(rest.length)} more [${findings[0].rule}]`),
      rest.map((finding) => findingView(finding, false))));
  }
  const minor = report.findings.filter((finding) => finding.minor);
  if (minor.length > 0) section.append(make("details", { class: "finding notice" },
    make("summary", { class: "dim" }, counted(minor.length, "minor gain")),
    minor.map((finding) => findingView(finding, false))));
}

addHead();
addFigures();
addLeftOut();
addFindings(byId("findings"));
addRoofline(byId("roofline"));
addCostliest(byId("costliest"));
addProblems(byId("problems"));
addTotals(byId("totals"));
addTimeline(byId("timeline"));
byId("detail").addEventListener("click", ({ target, clientX }) => {
  if (target === byId("detail") && clientX < target.getBoundingClientRect().left) target.close();
});
