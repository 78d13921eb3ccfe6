// The page's controls: its theme, the links between its documents, chart switches and table sorting.

const PRINT_WIDTH = 640;
const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const scrollPositions = new Map();

async function refresh() {
  root.ariaBusy = "true";
  await drawCharts(root.dataset.theme);
  root.ariaBusy = "false";
}

function setTheme(isDark) {
  root.dataset.theme = isDark ? "dark" : "light";
  document.getElementById("theme").textContent = isDark ? "Light" : "Dark";
  refresh();
}

function showLinkedDocument() {
  const articles = [...document.querySelectorAll("article")];
  const linked = articles.find((article) => article.dataset.anchor === location.hash.slice(1)) ?? articles[0];
  scrollPositions.set(articles.find((article) => !article.hidden), scrollY);
  for (const article of articles) article.hidden = article !== linked;
  scrollTo(0, scrollPositions.get(linked) ?? 0);
}

function switchView(button) {
  const figures = button.closest(".chart").querySelectorAll("figure");
  [...button.parentElement.children].forEach((choice, index) => {
    choice.ariaPressed = String(choice === button);
    figures[index].hidden = choice !== button;
  });
  refresh();
}

// Numbers start with the largest and words with the first. Unknown values come last either way.
function sortBy(header) {
  const descending = header.ariaSort ? header.ariaSort === "ascending" : header.classList.contains("number");
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.ariaSort = descending ? "descending" : "ascending";

  const body = header.closest("table").tBodies[0];
  const key = (row) => row.cells[header.cellIndex].dataset.rank * (descending ? -1 : 1) || Number.MAX_SAFE_INTEGER;
  body.append(...[...body.rows].sort((a, b) => key(a) - key(b)));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("#theme")) setTheme(root.dataset.theme === "light");
  else if (target.matches(".switch button")) switchView(target);
  else if (target.closest("th")) sortBy(target.closest("th"));
});
addEventListener("hashchange", () => {
  showLinkedDocument();
  refresh();
});
addEventListener("resize", refresh);
addEventListener("beforeprint", () => drawCharts("light", PRINT_WIDTH));
addEventListener("afterprint", refresh);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));

history.scrollRestoration = "manual";
showLinkedDocument();
setTheme(prefersDark.matches);
