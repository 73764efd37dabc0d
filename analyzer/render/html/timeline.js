// When the calls were made and when they ran, in one lane for each problem, region or process.

const LANE_HEIGHT = 22;
const AXIS_HEIGHT = 20;
const MOST_LANES = 12;

// `places` are indexes in the report's lists, or -1 for what is not there.
const timelineEvents = ["host", "gpu"].flatMap((side) =>
  data[side].events.map(([start, ns, flags, problem, region, process]) => ({
    side, start, ns, failed: flags & 1, byEvents: flags & 2, atLaunch: flags & 4,
    places: { problem, region, process },
  })));

const LANE_NAMES = {
  problem: (i) => shortLabel(report.problems[i]),
  region: (i) => report.regions[i].name,
  process: (i) => {
    const { rank, pid, host } = report.processes[i];
    return `${rank == null ? `pid ${pid}` : `rank ${rank}`} on ${host}`;
  },
};

function lanesBy(kind) {
  const places = [...new Set(timelineEvents.map((event) => event.places[kind]))];
  const own = places.filter((place) => place >= 0).sort((a, b) => a - b).slice(0, MOST_LANES);
  const lanes = own.map((place) => ({ name: LANE_NAMES[kind](place), events: [] }));
  if (own.length < places.length) lanes.push({ name: "all others", events: [] });
  for (const event of timelineEvents) lanes.at(own.indexOf(event.places[kind])).events.push(event);
  return lanes;
}

function timeTicks([from, to], width) {
  const rough = ((to - from) * 110) / width;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((times) => times * power).find((one) => one >= rough);
  const [unit, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]].find(([ns]) => to >= ns) ?? [1, "ns"];
  const digits = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step)
    .map((ns) => [ns, `${(ns / unit).toFixed(digits)} ${name}`]);
}

function paintLanes(canvas, lanes, view, chosen) {
  const [width, height] = [canvas.clientWidth, lanes.length * LANE_HEIGHT];
  canvas.style.height = `${height + AXIS_HEIGHT}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = (height + AXIS_HEIGHT) * devicePixelRatio;
  const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  const colours = {};
  const use = (name) => (pen.fillStyle = colours[name] ??= style.getPropertyValue(`--${name}`));
  const x = (ns) => ((ns - view[0]) / (view[1] - view[0])) * width;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  use("wash");
  lanes.forEach((_, row) => pen.fillRect(0, row * LANE_HEIGHT + 1, width, LANE_HEIGHT - 2));
  for (const [ns, text] of timeTicks(view, width)) {
    use("rule");
    pen.fillRect(Math.round(x(ns)), 0, 1, height + AXIS_HEIGHT - 4);
    use("dim");
    if (x(ns) + 4 + pen.measureText(text).width < width) pen.fillText(text, x(ns) + 4, height + 14);
  }
  lanes.forEach((lane, row) => {
    for (const event of lane.visible) {
      const [left, right] = [Math.max(x(event.start), 0), Math.min(x(event.start + event.ns), width)];
      const [top, thickness] = event.failed ? [3, 16] : event.side === "host" ? [3, 4] : [8, 11];
      const problem = report.problems[event.places.problem];
      use(event.failed ? "failed" : event.side === "host" ? "host" : colourOf(problem));
      pen.fillRect(left, row * LANE_HEIGHT + top, Math.max(right - left, event.failed ? 2 : 1), thickness);
    }
  });
  if (chosen) {
    use("accent");
    pen.globalAlpha = 0.2;
    pen.fillRect(x(chosen[0]), 0, x(chosen[1]) - x(chosen[0]), height);
  }
}

function eventWords(event) {
  const [problem, region] = [report.problems[event.places.problem], report.regions[event.places.region]];
  const what = event.failed ? "failed after" : event.side === "host" ? "on the host for" : "on the GPU for";
  return `${problem ? labelOf(problem) : "A problem left out of this page"}\nAt ${duration(event.start)}, ` +
    `${what} ${event.byEvents ? "~" : ""}${duration(event.ns)}${region ? `, in ${region.name}` : ""}`;
}

function timelineNote() {
  const sample = ({ one_in, lines }, what) =>
    one_in > 1 && `Of the trace's ${count(lines)} ${what}, a random one in ${count(one_in)} is drawn.`;
  return note(
    "Thin marks are calls on the host; thick ones are the timed calls on the GPU; red ones failed.",
    "Drag to zoom, or use + \u2212 \u2190 \u2192 and 0.",
    report.problems.some((problem) => problem.replayed) && "A graph's launch shows only if it was timed.",
    timelineEvents.some((event) => event.atLaunch) && "Times from CUDA events are drawn from their launch.",
    sample(data.host, "call lines"), sample(data.gpu, "GPU times"));
}

// A program's first calls load kernels, and can take longer than all the rest.
function busyPart(first, last) {
  const starts = timelineEvents.map((event) => event.start).sort((a, b) => a - b);
  const busy = starts[Math.floor(starts.length / 8)];
  const margin = (last - busy) / 20;
  return last - busy < (last - first) / 4 ? [busy - 4 * margin, last + margin] : null;
}

function addTimeline(section) {
  if (timelineEvents.length === 0) return section.append(note("The trace has no lines of single calls."));
  const first = timelineEvents.reduce((least, event) => Math.min(least, event.start), Infinity);
  const last = timelineEvents.reduce((most, event) => Math.max(most, event.start + event.ns), 0);
  const narrowest = Math.max(1000, last / 1e9);
  const margin = Math.max((last - first) / 100, narrowest);
  const whole = [Math.max(0, first - margin), last + margin];
  let [lanes, view, dragFrom] = [lanesBy("problem"), busyPart(first, last) ?? whole, null];
  const [names, status] = [make("ul"), make("span", { class: "dim", role: "status" })];

  function show(from = view[0], to = view[1]) {
    const span = Math.min(Math.max(to - from, narrowest), whole[1] - whole[0]);
    const start = Math.min(Math.max((from + to - span) / 2, whole[0]), whole[1] - span);
    view = [start, start + span];
    for (const lane of lanes) {
      lane.visible = lane.events.filter((one) => one.start <= view[1] && one.start + one.ns >= view[0]);
    }
    names.replaceChildren(...lanes.map((lane) => make("li", {},
      make("span", { class: "clip", title: lane.name }, lane.name),
      make("span", { class: "number dim", title: "Marks in view" }, count(lane.visible.length)))));
    status.textContent = `${duration(span)} of ${duration(whole[1] - whole[0])}`;
    paintLanes(canvas, lanes, view);
  }

  const move = (left, right) => () =>
    show(view[0] + left * (view[1] - view[0]), view[1] + right * (view[1] - view[0]));
  const actions = [
    ["Zoom in", "+", ["+", "="], move(0.25, -0.25)],
    ["Zoom out", "\u2212", ["-"], move(-0.5, 0.5)],
    ["Earlier", "\u2190", ["ArrowLeft"], move(-0.25, -0.25)],
    ["Later", "\u2192", ["ArrowRight"], move(0.25, 0.25)],
    ["Show all", "All", ["0"], () => show(...whole)],
  ];
  const nsPerPixel = () => (view[1] - view[0]) / canvas.clientWidth;
  const timeAt = (pointer) => view[0] + pointer.offsetX * nsPerPixel();
  const eventAt = (pointer) => {
    const gap = (event) => Math.max(event.start - timeAt(pointer), timeAt(pointer) - event.start - event.ns);
    const near = lanes[Math.floor(pointer.offsetY / LANE_HEIGHT)]?.visible
      .filter((event) => gap(event) < 3 * nsPerPixel());
    return near?.sort((one, other) => gap(one) - gap(other))[0];
  };

  const canvas = make("canvas", {
    tabindex: 0, role: "img", "aria-label": "Timeline. Plus and minus zoom; the arrow keys move.",
    onkeydown: (key) => {
      const action = actions.find(([, , keys]) => keys.includes(key.key));
      if (!action || key.ctrlKey || key.metaKey || key.altKey) return;
      key.preventDefault();
      action[3]();
    },
    onpointerdown: (pointer) => {
      dragFrom = timeAt(pointer);
      canvas.setPointerCapture(pointer.pointerId);
    },
    onpointermove: (pointer) => {
      if (dragFrom != null) paintLanes(canvas, lanes, view, [dragFrom, timeAt(pointer)]);
      const event = dragFrom == null && eventAt(pointer);
      showTip(event ? eventWords(event) : "", pointer.clientX, pointer.clientY);
    },
    onpointerup: (pointer) => {
      const ends = [dragFrom ?? timeAt(pointer), timeAt(pointer)].sort((a, b) => a - b);
      const problem = report.problems[eventAt(pointer)?.places.problem];
      dragFrom = null;
      if (ends[1] - ends[0] > 4 * nsPerPixel()) return show(...ends);
      show();
      if (problem) showProblem(problem);
    },
    onpointercancel: () => (dragFrom = null),
    onpointerleave: hideTip,
  });
  const onchange = ({ target }) => {
    lanes = lanesBy(target.value);
    show();
  };
  section.append(
    make("div", { class: "tools" }, status,
      actions.map(([name, sign, , onclick]) => make("button", { "aria-label": name, title: name, onclick }, sign)),
      make("select", { "aria-label": "Lanes", onchange },
        Object.keys(LANE_NAMES).map((kind) => make("option", { value: kind }, `by ${kind}`)))),
    make("div", { class: "lanes" }, names, canvas),
    timelineNote());
  addEventListener("resize", () => show());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show());
  show();
}
