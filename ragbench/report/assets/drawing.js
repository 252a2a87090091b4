// Draws every chart, and again when the theme changes.

const CHART_KINDS = {
  stacked: barChart,
  grouped: barChart,
  calibration: calibrationChart,
  coverage: coverageChart,
  parameter: parameterChart,
  latency: latencyChart,
};

function tooltipText({ dataset, dataIndex }) {
  const point = dataset.points?.[dataIndex];
  return point ? `${point.system ? shortName(point.system) : dataset.label}: ${point.text}` : dataset.label;
}

function drawChart(canvas) {
  const spec = JSON.parse(canvas.dataset.chart);
  const highlighted = canvas.closest("figure").querySelector("select")?.selectedIndex;
  const { height, ...config } = CHART_KINDS[spec.kind](spec, highlighted);
  const labels = {
    boxWidth: 16,
    boxHeight: config.type === "scatter" ? 7 : 12,
    usePointStyle: config.type === "scatter",
    filter: ({ datasetIndex }, { datasets }) => !datasets[datasetIndex].quiet,
  };
  config.options.plugins = {
    legend: { position: config.type === "scatter" ? "bottom" : "top", align: "start", labels },
    tooltip: { callbacks: { label: tooltipText } },
  };
  config.options.layout = { padding: { top: 6 } };
  canvas.parentElement.style.height = `${height}px`;
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, config);
}

/** Those in a closed fold wait until it is opened. */
function drawCharts(within = document) {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: colour("muted") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of within.querySelectorAll("canvas[data-chart]")) {
    if (!canvas.closest("details:not([open])")) drawChart(canvas);
  }
}

for (const select of document.querySelectorAll("figure select")) {
  select.addEventListener("change", () => drawCharts(select.closest("figure")));
}
for (const fold of document.querySelectorAll("details:has(canvas)")) {
  fold.addEventListener("toggle", () => drawCharts(fold));
}
document.addEventListener("themechange", () => drawCharts());
// How a system's name wraps, and so a chart's height, depends on the width.
NARROW.addEventListener("change", () => drawCharts());
drawCharts();
