// Draws the figures that are on show, for the width and the theme of the moment.

const FIGURE_TEMPLATES = JSON.parse(document.getElementById("figure-templates").textContent);
const PLOT_CONFIG = { displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]], doubleClick: "reset" };
const ONE_LEGEND_ROW = 29;
const SMALLEST_TEXT = 10;

function drawCharts(theme, fixedWidth) {
  const shown = [...document.querySelectorAll(".plot")].filter((plot) => plot.offsetParent);
  return Promise.all(shown.map((plot) => drawChart(plot, theme, fixedWidth ?? plot.clientWidth)));
}

async function drawChart(plot, theme, width) {
  const look = `${theme} ${width}`;
  if (plot.dataset.look === look) return;
  plot.dataset.look = look;

  const { data, layout, height } = JSON.parse(plot.nextElementSibling.textContent);
  Object.assign(layout, { template: FIGURE_TEMPLATES[theme], width, height });
  // On a touch screen, a finger on a chart should scroll the page.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  await Plotly.newPlot(plot, data, layout, PLOT_CONFIG);
  plot.on("plotly_afterplot", () => hideCrowdedLabels(plot));

  // A legend that wraps makes the figure taller, not the plot shorter.
  const extra = (plot.querySelector(".legend .bg")?.getBoundingClientRect().height ?? 0) - ONE_LEGEND_ROW;
  if (extra > 1) await Plotly.relayout(plot, { height: height + extra });
  hideCrowdedLabels(plot);
}

// Figures list their annotations most important first, so of two that touch, the later one gives way.
function hideCrowdedLabels(plot) {
  const frame = plot.querySelector(".main-svg").getBoundingClientRect();
  const kept = [];
  for (const annotation of plot.querySelectorAll(".annotation")) {
    const text = annotation.querySelector(".annotation-text")?.getBoundingClientRect();
    if (!text) continue;
    const line = annotation.querySelector(".annotation-arrow-g")?.getBoundingClientRect() ?? text;
    const isCrowded =
      text.left < frame.left ||
      text.right > frame.right ||
      kept.some((other) => touch(text, other.text, 6) || touch(text, other.line, 1) || touch(line, other.text, 1));
    annotation.classList.toggle("crowded", isCrowded);
    if (!isCrowded) kept.push({ text, line });
  }
  for (const text of plot.querySelectorAll(".bartext")) {
    text.classList.toggle("crowded", text.getBoundingClientRect().height < SMALLEST_TEXT);
  }
}

function touch(a, b, clearance) {
  return a.left < b.right + clearance && b.left < a.right + clearance && a.top < b.bottom && b.top < a.bottom;
}
