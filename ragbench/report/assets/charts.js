// Bar charts and the calibration chart (charts.py), and the parts that all charts share.

const NARROW = matchMedia("(max-width: 40rem)");

/** A bad outcome gets a warm colour. The second series is striped and the third dotted, as a second cue. */
function seriesFill(series, position) {
  const { tone } = series[position];
  if (tone === "unknown") return colour("line");
  const base = colour(`${tone}-${series.slice(0, position + 1).filter((each) => each.tone === tone).length}`);
  if (position === 0) return base;
  const tile = Object.assign(element("canvas"), { width: 8, height: 8 });
  const pen = tile.getContext("2d");
  pen.fillStyle = base;
  pen.fillRect(0, 0, 8, 8);
  pen.fillStyle = pen.strokeStyle = "rgb(255 255 255 / 45%)";
  if (position === 1) pen.stroke(new Path2D("M0 8L8 0M-1 1L1 -1M7 9L9 7"));
  else pen.fillRect(3, 3, 2, 2);
  return pen.createPattern(tile, "repeat");
}

/** A plug-in that draws each point's interval along one axis. */
function whiskers(axis, shade = "text") {
  const ink = colour(shade);
  return {
    id: "whiskers",
    // Over bars, and under points.
    [axis === "x" ? "afterDatasetsDraw" : "beforeDatasetsDraw"](chart) {
      const pen = chart.ctx;
      pen.save();
      pen.strokeStyle = ink;
      pen.lineWidth = 1.25;
      for (const { index, data: marks } of chart.getSortedVisibleDatasetMetas()) {
        chart.data.datasets[index].points?.forEach(({ low, high }, at) => {
          if (low === null || high === null) return;
          const [from, to] = [low, high].map((end) => chart.scales[axis].getPixelForValue(end));
          const { x, y } = marks[at];
          const path = axis === "x" ? `M${from} ${y - 3}v6m0 -3H${to}m0 -3v6` : `M${x - 3} ${from}h6m-3 0V${to}m-3 0h6`;
          pen.stroke(new Path2D(path));
        });
      }
      pen.restore();
    },
  };
}

function percentAxis(title, range) {
  return {
    type: "linear",
    ...range,
    title: { display: Boolean(title), text: title },
    ticks: { callback: (share) => `${Number((100 * share).toFixed(1))}%`, maxTicksLimit: 6 },
    grid: { color: colour("line") },
    border: { display: false },
  };
}

/** Text as lines of at most `width` characters, broken after punctuation where it can be. */
function wrapped(text, width) {
  const [any, toPunctuation] = [`.{1,${width}}`, `.{${Math.ceil(width / 3)},${width - 1}}[ ,;/[-]`];
  return text.match(new RegExp(`${any}$|${toPunctuation}|${any}`, "gsu")) ?? [""];
}

function barChart({ kind, systems, series }) {
  const stacked = kind === "stacked";
  const labels = systems.map((system) => wrapped(shortName(system), NARROW.matches ? 18 : 44));
  const labelHeight = 8 + 15 * Math.max(...labels.map((lines) => lines.length));
  const datasets = series.map(({ label, points }, position) => ({
    label,
    points,
    data: points.map((point) => point.value),
    backgroundColor: seriesFill(series, position),
    borderRadius: stacked ? 0 : 2,
    categoryPercentage: 0.78,
  }));
  const y = { stacked, grid: { display: false }, ticks: { autoSkip: false, callback: (at) => labels[at] } };
  return {
    height: (NARROW.matches ? 120 : 80) + systems.length * Math.max(labelHeight, stacked ? 28 : 14 * series.length),
    type: "bar",
    data: { labels: systems, datasets },
    options: { indexAxis: "y", scales: { x: percentAxis("", { stacked, min: 0, max: 1 }), y } },
    plugins: stacked ? [] : [whiskers("x")],
  };
}

function calibrationChart({ points }) {
  const min = Math.floor(10 * Math.min(0.5, ...points.map((point) => point.confidence))) / 10;
  const judge = {
    label: "The judge",
    points,
    data: points.map((point) => ({ x: point.confidence, y: point.value })),
    backgroundColor: colour("good-1"),
    pointRadius: 5,
    clip: false,
  };
  const ideal = {
    label: "Perfectly calibrated",
    data: [min, 1].map((end) => ({ x: end, y: end })),
    showLine: true,
    backgroundColor: "transparent",
    borderColor: colour("muted"),
    borderDash: [4, 4],
    borderWidth: 1,
    pointRadius: 0,
    pointStyle: "line",
  };
  const suggestedMin = Math.min(...points.map((point) => point.low ?? point.value));
  const scales = {
    x: percentAxis("Confidence", { min, max: 1 }),
    y: percentAxis("Agreement", { suggestedMin, max: 1 }),
  };
  const data = { datasets: [judge, ideal] };
  return { height: 260, type: "scatter", data, options: { scales }, plugins: [whiskers("y")] };
}
