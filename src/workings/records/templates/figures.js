// Draws each `.wk-chart` from its `data-figure`. In the web page's frame, the figure is posted in.

const dark = matchMedia("(prefers-color-scheme: dark)");
// Named one by one, so that no release of plotly.js adds a button that sends the chart anywhere.
const FLAT = ["zoom2d", "pan2d", "resetScale2d"];

function draw(element, text) {
  const { data, layout, frames } = JSON.parse(text);
  const isFlat = data.some((trace) => "x" in trace && !("z" in trace && "scene" in trace));
  const buttons = [...(isFlat ? FLAT : []), "toImage"];
  const config = { responsive: true, displaylogo: false, modeBarButtons: [buttons], showTips: false };
  delete layout.width;
  delete layout.height;
  layout.template = themed(layout.template);
  Plotly.newPlot(element, { data, layout, frames, config }).catch(() => {
    element.textContent = "This chart can't be drawn.";
  });
}

/** The program's own choices win over a template, so only the defaults follow the reader's theme. */
function themed(template) {
  const given = template?.layout ?? {};
  const [ink, rule, paper] = dark.matches ? ["#e4e6e9", "#3a3f46", "#1d2024"] : ["#1d2126", "#e1e4e8", "#ffffff"];
  const axis = (name) => ({ ...given[name], gridcolor: rule, zerolinecolor: rule, linecolor: rule, automargin: true });
  const layout = {
    ...given, paper_bgcolor: paper, plot_bgcolor: paper, xaxis: axis("xaxis"), yaxis: axis("yaxis"),
    font: { ...given.font, color: ink, family: "system-ui, sans-serif" },
    annotationdefaults: { ...given.annotationdefaults, arrowcolor: ink },
    margin: { l: 48, r: 24, t: 56, b: 48 },
  };
  const cells = { fill: { color: paper }, line: { color: rule } };
  return { data: { ...template?.data, table: [{ cells, header: cells }] }, layout };
}

function drawAll() {
  for (const element of document.querySelectorAll(".wk-chart[data-figure]")) draw(element, element.dataset.figure);
}

// A checked figure has no links. This holds even if one got through.
for (const kind of ["click", "auxclick"]) {
  addEventListener(kind, (event) => event.target.closest?.(".wk-chart a") && event.preventDefault(), true);
}
addEventListener("message", ({ source, data }) => {
  const frame = document.getElementById("wk-frame");
  if (!frame || source !== parent || typeof data !== "string") return;
  frame.dataset.figure = data;
  drawAll();
});
dark.addEventListener("change", drawAll);
drawAll();
