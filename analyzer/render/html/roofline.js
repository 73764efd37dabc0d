// The roofline plot, and beside it the costliest problems, which share their numbers.

const costliest = report.problems.filter((problem) => problem.total_ns).slice(0, 10);
const intensityOf = (problem) => problem.flops / problem.bytes;

// A logarithmic axis with a margin around the values. A short one has ticks at 2 and 5 too.
function logAxis(values, from, to) {
  const high = Math.log10(Math.max(...values) * 1.5);
  const low = Math.min(Math.log10(Math.min(...values) / 1.6), high - 1.2);
  const axis = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power += Math.ceil((high - low) / 10)) {
    ticks.push(...(high - low < 3 ? [1, 2, 5] : [1]).map((times) => times * 10 ** power));
  }
  const [least, most] = [10 ** low, 10 ** high];
  return Object.assign(axis, { least, most, ticks: ticks.filter((at) => at >= least && at <= most) });
}

function roofsOf(problems) {
  const roofs = new Map();
  for (const problem of problems.filter((one) => one.peak_tflops && one.peak_gb_per_s)) {
    const [peak, slope] = [problem.peak_tflops, problem.peak_gb_per_s / 1000];
    roofs.set(`${problem.peak_unit} ${peak} ${slope}`,
      { peak, slope, ridge: peak / slope, unit: problem.peak_unit, rate: rateUnit(problem),
        colour: colourOf(problem) });
  }
  return [...roofs.values()].sort((one, other) => other.peak - one.peak);
}

// Only the highest is shaded, and one that is level with the one before it is dashed.
function roofView({ peak, slope, ridge, colour }, before, x, y) {
  const start = Math.max(x.least, y.least / slope);
  const [foot, corner] = [`${x(start)},${y(start * slope)}`, `${x(ridge)},${y(peak)}`];
  const under = `M${foot}L${corner}H${x(x.most)}V${y(y.least)}H${x(start)}Z`;
  return [
    !before && draw("path", { fill: "var(--host)", opacity: 0.08, d: under }),
    draw("path", { class: "roof", stroke: "var(--host)", d: `M${foot}L${corner}` }),
    draw("path", {
      class: "roof", stroke: `var(--${colour})`, d: `M${corner}H${x(x.most)}`,
      "stroke-dasharray": before?.peak === peak && 8,
    }),
  ];
}

const radiusOf = (problem) => 7.5 + 6 * Math.sqrt(problem.share);

// A numbered point that would cover a costlier one moves left, and a line leads to its place.
function spread(problems, x, y) {
  const places = new Map();
  for (const problem of problems) {
    const place = { x: x(intensityOf(problem)), y: y(problem.tflops), r: radiusOf(problem) };
    const covers = (other) => Math.hypot(other.x - place.x, other.y - place.y) < other.r + place.r - 2;
    while ([...places.values()].some(covers)) place.x -= 3;
    places.set(problem, place);
  }
  return places;
}

function pointView(problem, place, x, y) {
  const rank = costliest.indexOf(problem) + 1;
  const [cx, cy, colour] = [x(intensityOf(problem)), y(problem.tflops), `var(--${colourOf(problem)})`];
  const words = `${labelOf(problem)}\n${figure(problem.tflops)} ${rateUnit(problem)}, ${medianTime(problem)}` +
    (problem.bound ? `, ${percent(problem.roofline_share)} of its roofline` : "");
  const open = () => showProblem(problem);
  const tip = ({ target }) => {
    const box = target.getBoundingClientRect();
    showTip(words, box.right, box.top);
  };
  const keys = {
    tabindex: 0, role: "button", "aria-label": words, style: "fill-opacity:1",
    onfocus: tip, onblur: hideTip, onkeyup: (event) => event.key === " " && open(),
    onkeydown: (event) => {
      if (event.key === "Enter" || event.key === " ") event.preventDefault();
      if (event.key === "Enter") open();
    },
  };
  return [
    place && place.x < cx && draw("path", { stroke: colour, d: `M${place.x},${cy}H${cx}m0,-3v6` }),
    draw("circle", {
      class: "point", cx: place?.x ?? cx, cy, r: place?.r ?? 3.5, fill: colour,
      stroke: rank ? "var(--card)" : null, onclick: open, onpointerenter: tip,
      onpointerleave: hideTip, ...(rank ? keys : {}),
    }),
    rank && draw("text", { class: "rank", x: place.x, y: cy + 3.5, "text-anchor": "middle" }, `${rank}`),
  ];
}

function addRoofline(section) {
  const plotted = report.problems.filter((problem) => problem.tflops && problem.bytes);
  if (plotted.length === 0) return section.append(note("No product was timed."));
  const [width, height, left, bottom] = [620, 340, 52, 304];
  const roofs = roofsOf(plotted);
  const x = logAxis([...plotted.map(intensityOf), ...roofs.flatMap(({ ridge }) => [ridge / 4, ridge * 3])],
    left, width - 4);
  const y = logAxis([...plotted.map((problem) => problem.tflops), ...roofs.map((roof) => roof.peak)],
    bottom, 4);
  const label = (text, across, down, anchor, more = {}) =>
    draw("text", { x: across, y: down, "text-anchor": anchor, ...more }, text);
  const tick = (value) => (value >= 1 ? count(value) : `${+value.toPrecision(1)}`);
  const places = spread(costliest.filter((problem) => plotted.includes(problem)), x, y);
  const unknown = plotted.filter((problem) => !problem.bound).length;
  const unplotted = report.problems.length - plotted.length;

  section.append(
    draw("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Roofline plot" },
      x.ticks.map((value) => [
        draw("path", { class: "grid", d: `M${x(value)},4V${bottom}` }),
        label(tick(value), x(value), bottom + 15, "middle"),
      ]),
      y.ticks.map((value) => [
        draw("path", { class: "grid", d: `M${left},${y(value)}H${width - 4}` }),
        label(tick(value), left - 6, y(value) + 4, "end"),
      ]),
      draw("path", { class: "grid", fill: "none", d: `M${left},4V${bottom}H${width - 4}` }),
      label("Operations for each byte that must move", (left + width) / 2, height - 4, "middle"),
      label(RATE_UNIT, -bottom / 2, 10, "middle", { transform: "rotate(-90)" }),
      roofs.map((roof, i) => roofView(roof, roofs[i - 1], x, y)),
      plotted.toReversed().map((problem) => pointView(problem, places.get(problem), x, y))),
    make("ul", { class: "legend" },
      roofs.map((roof) => make("li", {}, swatch(roof.colour), roof.unit, dim(` ${figure(roof.peak)} ${roof.rate}`))),
      [...new Set(roofs.map((roof) => roof.slope))].map((slope) =>
        make("li", {}, swatch("host"), "memory", dim(` ${figure(slope)} TB/s`)))),
    note(
      "Each point is a problem at its median time, under the roof of its colour.",
      [...places].some(([problem, place]) => place.x < x(intensityOf(problem))) &&
        "Numbers that would overlap are moved left.",
      plotted.some((problem) => problem.roofline_share > 1 && problem.fits_l2) &&
        "Data that stays in L2 can beat the memory's roof.",
      unknown && `No peak is known for ${counted(unknown, "problem")}.`,
      unplotted && `Not timed, or without arithmetic: ${counted(unplotted, "problem")}.`));
}

function addCostliest(section) {
  if (costliest.length === 0) return section.append(note("No call was timed."));
  const rest = report.problems.length + (data.left_out.problems ?? 0) - costliest.length;
  const restShare = Math.max(0, costliest.reduce((left, problem) => left - problem.share, 1));
  const widest = Math.max(costliest[0].share, restShare);
  const bar = (rank, name, calls, time, share, colour) => make("li", {},
    dim(rank), name,
    [calls, time].map((text) => make("span", { class: "number dim" }, text)),
    make("span", { class: "number" }, percent(share)),
    make("div", { class: "track" },
      make("div", { style: `width:${(100 * share) / widest}%;background:var(--${colour})` })));
  section.append(make("ol", { class: "bars" },
    costliest.map((problem, i) => bar(`${i + 1}`,
      problemLink(problem, [kindsOf(problem).map((kind) => tag(kind)), shortLabel(problem)], "clip"),
      counted(problem.calls, "call"), totalTime(problem), problem.share, colourOf(problem))),
    rest > 0 && bar("", dim(counted(rest, "other problem")), "", "", restShare, "host")));
}
