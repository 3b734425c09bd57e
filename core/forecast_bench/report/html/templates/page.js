const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const darkMode = matchMedia("(prefers-color-scheme: dark)");
const [datasetBox, modelBox, seriesBox] = ["dataset", "model", "series"].map(byId);
const drawings = new Map(); // by element: a promise of its latest chart

// Draws one of the shared charts, after whatever is being drawn in the same place.
function draw(id, name, rows, chosen) {
  const element = byId(id);
  element.closest("figure").hidden = !rows.length && name !== "dated" && name !== "counted";
  const render = async (previous) => {
    previous?.finalize();
    element.replaceChildren();
    if (!rows.length || !element.clientWidth) return null;
    const theme = darkMode.matches ? "dark" : "light";
    const [config, narrow] = [data.themes[theme], element.clientWidth < 480];
    const spec = {
      ...data.specs[name],
      datasets: { rows: structuredClone(rows) },
      params: [{ name: "chosen", value: chosen ?? "" }],
      width: element.clientWidth,
      height: element.clientHeight,
      autosize: { type: "fit", contains: "padding" },
      config: { ...config, legend: { ...config.legend, columns: narrow ? 3 : 0 } },
    };
    // Errors only: Vega warns of every layer that happens to be empty.
    const options = { actions: false, renderer: "svg", tooltip: { theme }, logLevel: 1 };
    return vegaEmbed(element, spec, options);
  };
  drawings.set(id, (drawings.get(id) ?? Promise.resolve()).then(render));
}

function drawOverview() {
  draw("time-chart", "time", data.time);
  draw("ranks-chart", document.body.clientWidth < 800 ? "narrow ranks" : "ranks", data.ranks);
  const chosen = data.models[byId("calibration-model").value];
  draw("calibration-chart", "calibration", data.calibration, chosen);
}

function selected() {
  const dataset = data.datasets[datasetBox.value];
  return { dataset, name: data.models[modelBox.value], model: dataset.models[modelBox.value] };
}

function showDataset(model = data.datasets[datasetBox.value].best) {
  for (const part of document.querySelectorAll("[data-dataset]")) {
    part.hidden = part.dataset.dataset !== datasetBox.value;
  }
  modelBox.value = model;
  seriesBox.replaceChildren();
  showModel();
}

function showModel() {
  const { dataset, name, model } = selected();
  // The same series if this model has it too, else the one in the same role.
  const [series, place] = [seriesBox.value, seriesBox.selectedIndex];
  seriesBox.replaceChildren(...model.choices.map((one) => new Option(one.label, one.series)));
  const same = model.choices.findIndex((one) => String(one.series) === series);
  const sameRole = place >= 0 && place < model.choices.length ? place : 0;
  seriesBox.selectedIndex = same >= 0 && !dataset.sampled ? same : sameRole;
  seriesBox.parentElement.hidden = model.choices.length < 2;

  const facts = model.facts.flatMap((pair) =>
    ["dt", "dd"].map((tag, at) => Object.assign(document.createElement(tag), { textContent: pair[at] })),
  );
  byId("fit").replaceChildren(...facts);
  byId("fit-title").textContent = `The fit of ${name}`;
  drawModel();
}

function drawModel() {
  const { dataset, name, model } = selected();
  draw("steps-chart", "steps", dataset.steps, name);
  draw("dataset-calibration-chart", "calibration", dataset.calibration, name);
  draw("curves-chart", "curves", model.curves);
  drawSeries();
}

function drawSeries() {
  const { dataset, name, model } = selected();
  const choice = model.choices[seriesBox.selectedIndex];
  byId("forecast-title").textContent = model.choices.length > 1 ? `${name} · ${choice.label}` : name;
  byId("forecast-caption").textContent = choice?.caption ?? `No forecasts; ${model.facts[0][1]}`;
  byId("forecast-chart").hidden = !choice;
  const rows = choice ? [...dataset.observed[choice.series], ...choice.rows] : [];
  draw("forecast-chart", dataset.dated ? "dated" : "counted", rows);
}

function sortBy(heading) {
  const reverse = { ascending: "descending", descending: "ascending" };
  const order = reverse[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    if (a.tagName === "TH") return sign * a.textContent.localeCompare(b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort(compare));
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("[data-first]");
  if (heading) sortBy(heading);
  const cell = target.closest("[data-show]");
  if (!cell) return;
  const [dataset, model] = cell.dataset.show.split(",");
  datasetBox.value = dataset;
  showDataset(model);
  byId("forecasts").scrollIntoView();
});
datasetBox.addEventListener("change", () => showDataset());
modelBox.addEventListener("change", showModel);
seriesBox.addEventListener("change", drawSeries);
byId("calibration-model").addEventListener("change", drawOverview);

function redraw() {
  drawOverview();
  drawModel();
}
let width = document.body.clientWidth;
let resizing;
addEventListener("resize", () => {
  if (width === document.body.clientWidth) return; // a phone resizes as it scrolls
  width = document.body.clientWidth;
  clearTimeout(resizing);
  resizing = setTimeout(redraw, 100);
});
darkMode.addEventListener("change", redraw);

drawOverview();
showDataset();
