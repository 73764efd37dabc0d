// Findings, and the panel that gives one problem in full.

function problemLink(problem, text = problem.id, style = "mono") {
  const onclick = () => showProblem(problem);
  return make("button", { class: `link ${style}`, title: problem.label, onclick }, text);
}

const idLink = (id) =>
  problemsById.has(id) ? problemLink(problemsById.get(id)) : make("code", {}, id);

function findingView(finding, open) {
  const problem = problemsById.get(finding.problem);
  const others = kept(finding.problems).filter((id) => id !== finding.problem);
  const line = (...parts) => make("p", {}, parts);
  const sites = kept(finding.sites).slice(0, 3);
  const otherSites = kept(finding.sites).length - sites.length + cutOff(finding.sites);
  const where = [
    otherSites > 0 && `at ${counted(otherSites, "more site")}`,
    finding.ranks.length > 0 && `on rank ${ranges(finding.ranks)}`,
  ].filter(Boolean);
  return make("details", { class: `finding ${kindOf(finding)}`, open },
    make("summary", {},
      tag(kindOf(finding)),
      make("b", {}, finding.title),
      finding.proved && tag("proved", "fix proved"),
      finding.speedup && tag("proved", `${figure(finding.speedup)}\u00d7 measured`),
      dim(`${problem ? shortLabel(problem) : ""} [${finding.rule}]`)),
    finding.problem && line(idLink(finding.problem), problem && ` ${problem.api}`,
      sites.map((site, i) => [i ? "\nand at " : " at ", make("code", {}, site.text)])),
    !finding.problem && sites.map((site) => line(site.routine ? "" : "at ", make("code", {}, site.text))),
    finding.place && make("p", { class: "place" }, finding.place),
    line(finding.message.slice(finding.title.length + 1).trim()),
    finding.fix && line(make("b", {}, "Fix: "), finding.fix),
    others.length > 0 && line(dim("Touches "), others.map((id) => [idLink(id), " "]),
      cutOff(finding.problems) && dim(`and ${count(cutOff(finding.problems))} more`)),
    where.length > 0 && line(dim(where.join(DOT))));
}

function facts(title, rows) {
  const shown = rows.filter((row) => row && row[1] && row[1] !== NONE);
  return shown.length > 0 && [
    make("h3", {}, title),
    make("dl", {}, shown.map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])),
  ];
}

function items(title, list, view) {
  return list.length > 0 && [
    make("h3", {}, title),
    make("ul", {}, kept(list).map((item) => make("li", {}, view(item))),
      cutOff(list) && make("li", {}, dim(`and ${count(cutOff(list))} more`))),
  ];
}

function showProblem(problem) {
  const ifAny = (number) => number > 0 && count(number);
  const sampled = problem.checked_sampled ? `, ${count(problem.checked_sampled)} on a sample` : "";
  const dialog = byId("detail");
  dialog.replaceChildren();
  fill(dialog, {}, [
    make("form", { method: "dialog" }, make("button", {}, "Close")),
    make("h2", { id: "detail-title" }, labelOf(problem)),
    make("p", { class: "dim" }, `Problem ${problem.id}`),
    findingsOf(problem).map((finding) => findingView(finding, true)),
    facts("Problem", [
      ["m, n, k", `${problem.m}, ${problem.n}, ${problem.k}`],
      ["Batch", problem.batch !== 1 && count(problem.batch)],
      ["In row-major terms", problem.row_major],
      ["Types as run", problem.types],
      ["Shown by", problem.precision_evidence],
    ]),
    facts("Calls", [
      ["Calls", count(problem.calls)],
      ["Failed", ifAny(problem.failed)],
      ["Timed", count(problem.timed)],
      ["Results checked", problem.checked ? count(problem.checked) + sampled : "none"],
      ["Arguments checked", problem.inspected ? count(problem.inspected) : "none"],
      ["Launched by graphs", ifAny(problem.replayed)],
      ["Captured into graphs", ifAny(problem.captured)],
      ["Ranks", ranges(problem.ranks)],
      ["Layers", listed(problem.folded_layers)],
      ["Tests", listed(problem.tests)],
      ["Regions", listed(problem.regions)],
    ]),
    facts("Time", [
      ["Median kernel time", duration(problem.gpu_ns)],
      ["Median by CUDA events", duration(problem.event_ns)],
      ["Time in graphs", problem.graph_time === "eager" ? "taken from its eager calls" : null],
      ["GPU time", problem.total_ns && `${totalTime(problem)}, ${percent(problem.share)} of all`],
      ["Host time in cuBLAS", duration(problem.total_host_ns)],
      [rateUnit(problem), figure(problem.tflops)],
    ]),
    facts("Roofline", [
      ["Work of a call", problem.flops && scaled(problem.flops, 1000,
        ["", "k", "M", "G", "T"].map((prefix) => prefix + operationOf(problem)))],
      ["Least data moved", problem.bytes &&
        size(problem.bytes) + (problem.fits_l2 ? ", which fits in L2" : "")],
      ["Peak", problem.peak_tflops
        ? `${figure(problem.peak_tflops)} ${rateUnit(problem)} (${problem.peak_unit})` : "not known"],
      ["Memory bandwidth", problem.peak_gb_per_s && `${figure(problem.peak_gb_per_s)} GB/s`],
      ["Least time", problem.bound && `${duration(problem.roofline_ns)}, bound by ${problem.bound}`],
      ["Share of the roofline", percent(problem.roofline_share)],
    ]),
    items("Call sites", problem.sites, (site) =>
      [make("code", {}, site.text), dim(DOT + counted(site.calls, "call"))]),
    items("Kernels", problem.kernels, (name) => make("code", {}, name)),
    make("h3", {}, "Every attribute, and a program that makes the call"),
    ["show", "repro"].map((command) =>
      make("p", {}, make("code", {}, `gemmscope ${command} TRACE ${problem.id}`))),
  ]);
  hideTip();
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}
