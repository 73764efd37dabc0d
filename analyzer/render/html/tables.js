// Sortable tables. A column has a title, a value to sort by, and perhaps a view of its own.

const numeric = (title, key, format) =>
  ({ title, value: (row) => row[key], view: (row) => format(row[key]), style: "number" });
const SUM_COLUMNS = [
  numeric("Calls", "calls", count),
  { ...numeric("GPU time", "total_ns"), view: totalTime },
  numeric("Share", "share", percent),
  numeric(RATE_UNIT, "tflops", figure),
];
const failedTag = (row) => row.failed > 0 && tag("failed", `${count(row.failed)} failed`);
const nameColumn = (title) =>
  ({ title, value: (row) => row.name, view: (row) => [row.name, " ", failedTag(row)], style: "fill" });

// What was not measured comes last in either direction.
function compareBy(column, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  return (left, right) => {
    const [one, other] = [column.value(left), column.value(right)];
    if (one == null || other == null) return (one == null) - (other == null);
    return sign * (typeof one === "string" ? collator.compare(one, other) : one - other);
  };
}

// Returns a function that takes a test and shows only the rows that pass it.
function addTable(section, key, columns, firstRows = 10) {
  let [rows, most, passes] = [report[key], firstRows, () => true];
  const [body, status] = [make("tbody"), make("span", { role: "status" })];
  const more = make("button", { onclick: () => show(most * 10) }, "Show more");

  function show(limit) {
    most = limit;
    const matching = rows.filter(passes);
    body.replaceChildren(...matching.slice(0, most).map((row) => make("tr", {},
      columns.map(({ style, view, value }) => make("td", { class: style }, (view ?? value)(row))))));
    more.hidden = matching.length <= most;
    status.textContent = [
      body.rows.length < rows.length && `${count(body.rows.length)} of ${count(rows.length)} shown.`,
      data.left_out[key] && `${count(data.left_out[key])} more were left out of this page.`,
    ].filter(Boolean).join(" ");
  }

  function sort(column, heading) {
    const before = heading.getAttribute("aria-sort");
    const falling = before ? before === "ascending" : column.style === "number";
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
    rows = report[key].toSorted(compareBy(column, falling ? -1 : 1));
    show(most);
  }

  const headings = columns.map((column, i) =>
    make("th", { scope: "col", class: column.style },
      make("button", { onclick: () => sort(column, headings[i]) }, column.title)));
  section.append(
    make("div", { class: "scroll" }, make("table", {}, make("thead", {}, make("tr", {}, headings)), body)),
    make("p", { class: "note more" }, more, status));
  show(most);
  return (test) => {
    passes = test;
    show(most);
  };
}

function addProblems(section) {
  const words = (problem) => [
    problem.id, problem.label, problem.types, kept(problem.regions), kept(problem.kernels),
    kept(problem.layers), kept(problem.folded_layers),
    kept(problem.sites).map((site) => site.text), kindsOf(problem),
  ].join(" ").toLowerCase();
  const oninput = ({ target }) => {
    const wanted = target.value.toLowerCase().split(/\s+/);
    filter((problem) => wanted.every((word) => words(problem).includes(word)));
  };
  section.append(make("div", { class: "tools" }, make("input", {
    type: "search", size: 42, "aria-label": "Filter the problems", oninput,
    placeholder: "Filter: shape, type, site, layer, region, kernel",
  })));
  const filter = addTable(section, "problems", [
    { title: "Id", value: (problem) => problem.id, view: (problem) => problemLink(problem) },
    { title: "Entry point", value: (problem) => problem.api, style: "dim" },
    {
      title: "Problem", value: shortLabel, style: "fill",
      view: (problem) => [
        shortLabel(problem), problem.precision_evidence && dim(`, ran as ${problem.types}`), " ",
        kindsOf(problem).map((kind) => tag(kind)),
      ],
    },
    SUM_COLUMNS[0],
    numeric("Checked", "checked", (number) => (number ? count(number) : NONE)),
    { ...numeric("Median"), value: (row) => row.gpu_ns ?? row.event_ns, view: medianTime },
    ...SUM_COLUMNS.slice(1),
    numeric("Of roofline", "roofline_share", percent),
  ], 20);
  section.append(note(
    "Sizes are cuBLAS's m \u00d7 n \u00d7 k, in column order.",
    "GPU time counts the calls that were not timed at the median.",
    report.problems.some((problem) => problem.clock === "events") &&
      "~ marks times from CUDA events, which include launch gaps and overstate small kernels."));
}

const problemCount = (sum) => kept(sum.problems).length + cutOff(sum.problems);

function familyView(family) {
  const first = problemsById.get(family.problems[0]);
  const ranges = Object.entries(family.sizes).map(([size, [least, most]]) =>
    size === "groups" ? "different groups" : `${size} from ${least} to ${most}`);
  return [
    `${ranges.join(", ")}, ${counted(problemCount(family), "problem")}`,
    first && [dim(", such as "), problemLink(first, labelOf(first), "")], " ", failedTag(family),
  ];
}

// Sorted by another column, a row is away from its parent, so its tooltip gives the whole path.
const layerView = (row) => make("span",
  { style: `padding-left:${row.depth * 1.25}em`, title: [row.model, row.path].filter(Boolean).join(": ") },
  row.name, row.ratio && [" ", tag("slow", `${row.repeats > 1 ? "each " : ""}${figure(row.ratio)}\u00d7 the usual`)]);

const LAYER_COLUMNS = [
  { title: "Layer", value: (row) => report.layers.indexOf(row), view: layerView, style: "fill" },
  SUM_COLUMNS[0],
  numeric("Forward", "forward_ns", duration),
  numeric("Backward", "backward_ns", duration),
  ...SUM_COLUMNS.slice(1, 3),
];

function addTotals(parent) {
  const text = (title, value, style) => ({ title, value, style });
  const names = (list, word) => listed(list.map((item) => (item.more ? item : word(item))));
  const tables = [
    ["layers", "By layer", "wide", LAYER_COLUMNS, 40],
    ["groups", report.by === "layer" ? "Each layer apart" : `By ${report.by}`, "wide", [nameColumn("Name"), ...SUM_COLUMNS]],
    ["families", "Families: problems that differ only in sizes that vary", "wide",
      [{ ...text("Family", (family) => family.varies, "fill"), view: familyView }, ...SUM_COLUMNS]],
    ["routines", "Routines of other libraries, which choose their own products", "wide", [
      { ...nameColumn("Routine"), style: "" },
      text("Called", (routine) => names(routine.sites, (site) => site.text), "fill"),
      { ...numeric("Problems"), value: problemCount, view: (routine) => count(problemCount(routine)) },
      ...SUM_COLUMNS,
    ]],
    ["types", "By types", "", [nameColumn("Types"), ...SUM_COLUMNS]],
    ["regions", "By region", "", [nameColumn("Region"), ...SUM_COLUMNS]],
    ["other_kernels", "Other kernels, which gemmscope does not check", "",
      [nameColumn("Kernel"), numeric("Share of sampled GPU time", "share", percent)]],
    ["processes", "Processes", "wide", [
      numeric("Rank", "rank", (rank) => `${rank ?? NONE}`),
      text("Program", programOf, "fill"),
      text("Host", (process) => process.host),
      numeric("Pid", "pid", (pid) => `${pid || NONE}`), // a log names no process
      text("GPUs", (process) => names(process.gpus, (gpu) => gpu.name)),
      text("Libraries", (process) => names(process.libraries, (one) => `${one.name} ${one.version}`)),
      text("Exit", (process) => (process.pid && process.ended ? "in order" : "not recorded")),
    ]],
  ];
  for (const [key, title, style, columns, firstRows] of tables) {
    if (!report[key]?.length) continue;
    const section = make("section", { id: key, class: style }, make("h2", {}, title));
    parent.append(section);
    addTable(section, key, columns, firstRows);
  }
}
