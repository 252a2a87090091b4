// Charts of points and lines: accuracy against coverage (confidence.py), and scores against settings (tuning.py).

const LINE_COLOURS = ["good-1", "bad-1", "good-2", "bad-2", "good-3", "bad-3"];
const LINE_DASHES = [[], [7, 4], [2, 3]];
const POINT_SHAPES = ["circle", "rect", "triangle", "rectRot"];

/** Lines differ in their dashes and points too, so that colour is never the only cue. */
function lineStyle(position) {
  const ink = colour(LINE_COLOURS[position % LINE_COLOURS.length]);
  return {
    showLine: true,
    clip: false,
    borderColor: ink,
    backgroundColor: ink,
    borderWidth: 2,
    borderDash: LINE_DASHES[position % LINE_DASHES.length],
    pointStyle: POINT_SHAPES[position % POINT_SHAPES.length],
    pointRadius: 4,
  };
}

const placed = (points, shift = 0) => points.map((point) => ({ x: point.x + shift, y: point.value }));

/** With a few systems each has its own line. With more, `highlighted` stands out from the rest, which are grey. */
function coverageChart({ lines }, highlighted) {
  const grey = {
    borderColor: colour("faint"),
    backgroundColor: colour("faint"),
    borderWidth: 1,
    order: 1,
    quiet: true,
  };
  const datasets = lines.map(({ system, points }, position) => ({
    label: shortName(system),
    points,
    data: placed(points),
    ...lineStyle(highlighted === undefined ? position : 0),
    pointRadius: points.length > 12 ? 1.5 : 3,
    ...(highlighted !== undefined && (position === highlighted ? { borderWidth: 3 } : { ...grey, pointRadius: 1 })),
  }));
  const scales = {
    x: percentAxis("Coverage: share of questions answered", { min: 0, max: 1 }),
    y: percentAxis("Accuracy on those", { min: 0, max: 1 }),
  };
  return { height: 320, type: "scatter", data: { datasets }, options: { scales } };
}

function scoreAxis({ metric, percent }, points) {
  const range = {
    suggestedMin: Math.min(...points.map((point) => point.low ?? point.value)),
    suggestedMax: Math.max(...points.map((point) => point.high ?? point.value)),
  };
  // Where every score is the same, Chart.js would widen the axis beyond what a score can be.
  if (range.suggestedMin === range.suggestedMax) Object.assign(range, { suggestedMin: 0, suggestedMax: 1 });
  const axis = percentAxis(metric, range);
  return percent ? axis : { ...axis, ticks: { maxTicksLimit: 6 } };
}

function parameterChart(spec) {
  const { against, values, lines } = spec;
  // The lines are set a little apart, so that their intervals don't hide each other.
  const gap = Math.min(0.06, 0.4 / lines.length);
  const datasets = lines.map(({ label, points }, position) => ({
    label,
    points,
    data: placed(points, gap * (position - (lines.length - 1) / 2)),
    ...lineStyle(position),
    quiet: !label || lines.length > 12,
  }));
  const x = {
    type: "linear",
    min: -0.5,
    max: values.length - 0.5,
    title: { display: true, text: against },
    grid: { display: false },
    afterBuildTicks: (axis) => (axis.ticks = values.map((_, value) => ({ value }))),
    ticks: { autoSkip: false, callback: (at) => wrapped(values[at], 16) },
  };
  const scales = {
    x,
    y: scoreAxis(
      spec,
      lines.flatMap((line) => line.points),
    ),
  };
  const height = 280 + (NARROW.matches ? 22 : 14) * datasets.filter((each) => !each.quiet).length;
  return { height, type: "scatter", data: { datasets }, options: { scales }, plugins: [whiskers("y", "faint")] };
}

/** A plug-in that writes each point's row in the table beside it. */
function rowNumbers() {
  const ink = colour("text");
  return {
    id: "rowNumbers",
    afterDatasetsDraw(chart) {
      const pen = chart.ctx;
      pen.save();
      pen.fillStyle = ink;
      pen.font = `600 11px ${Chart.defaults.font.family}`;
      // A number goes in the first corner that no point or other number is in.
      const taken = chart.getSortedVisibleDatasetMetas().flatMap(({ data }) => data.map(({ x, y }) => [x - 6, y + 4]));
      const isFree = ([x, y]) => taken.every(([left, top]) => Math.abs(left - x) > 11 || Math.abs(top - y) > 10);
      for (const { index, data: marks } of chart.getSortedVisibleDatasetMetas()) {
        marks.forEach(({ x, y }, at) => {
          const corners = [
            [x + 6, y - 4],
            [x - 18, y - 4],
            [x + 6, y + 15],
            [x - 18, y + 15],
          ];
          taken.push(corners.find(isFree) ?? corners[0]);
          pen.fillText(chart.data.datasets[index].points[at].place, ...taken.at(-1));
        });
      }
      pen.restore();
    },
  };
}

function latencyChart(spec) {
  const [best, rest] = [true, false].map((wanted) => spec.points.filter((point) => point.best === wanted));
  const plain = { showLine: false, borderColor: colour("good-3"), backgroundColor: colour("card"), pointStyle: "rect" };
  const datasets = [
    { label: "Best for its speed", points: best, data: placed(best), ...lineStyle(0) },
    { label: "The others", points: rest, data: placed(rest), ...lineStyle(0), ...plain },
  ].filter((each) => each.points.length);
  const x = {
    type: "linear",
    beginAtZero: true,
    grace: "5%",
    title: { display: true, text: "Median latency, in seconds" },
    ticks: { maxTicksLimit: 6 },
    grid: { color: colour("line") },
  };
  const scales = { x, y: scoreAxis(spec, spec.points) };
  const plugins = [whiskers("y", "faint"), rowNumbers()];
  return { height: 340, type: "scatter", data: { datasets }, options: { scales }, plugins };
}
