const boxes = Object.fromEntries(["dataset", "model", "other", "calibration-model"].map((id) => [id, byId(id)]));
for (const [at, option] of [...boxes.dataset.options].entries()) option.value = data.datasets[at].name;
for (const box of Object.values(boxes).slice(1)) {
  [...box.options].slice(-data.models.length).forEach((option, at) => (option.value = data.models[at]));
}

function plot(id, spec, rows, points, chosen = "") {
  byId(id).closest("figure").hidden = !rows.length;
  draw(byId(id), rows.length ? { ...spec, params: [{ name: "chosen", value: chosen }] } : null, rows, points);
}

// The points of the chosen model's line, or of all lines.
function along(rows, chosen, text) {
  const lines = rows.filter((row) => !chosen || row.model === chosen);
  const points = lines.flatMap((row) => row.x.map((x, at) => ({ x, y: row.y[at], timed: lines.length === 1, text: () => text(x, row.y[at], row) })));
  return points.filter((point) => point.y != null);
}

function plotCalibration(id, rows, chosen) {
  const text = (level, excess) => `${chosen}\n${percent(level + excess)} of values fell below the ${number(100 * level)}% quantile`;
  plot(id, data.specs.calibration, rows, along(rows, chosen, text), chosen);
}

function plotRanking() {
  const text = (row) => `${row.rank}. ${row.model}\nSkill ${percent(row.skill)}\n${number(row.seconds, null, 3)} CPU seconds`;
  plot("time-chart", data.specs.time, data.time, data.time.toReversed().map((row) => ({ x: row.x, y: row.y, text: () => text(row) })));
  plot("ranks-chart", data.specs[document.body.clientWidth < 800 ? "narrow ranks" : "ranks"], data.ranks);
}

// What the address asks for, or else the first dataset, its best model and a typical series.
function chosen() {
  const asked = address();
  const dataset = data.datasets.find((one) => one.name === asked.dataset) ?? data.datasets[0];
  const known = (name) => (data.models.includes(name) ? name : null);
  const model = known(asked.model) ?? data.models[dataset.best];
  return {
    dataset,
    model,
    other: asked.other === model ? null : known(asked.other),
    calibrated: known(asked["calibration-model"]) ?? data.models[0],
    series: dataset.series.find((one) => one.name === asked.series) ?? dataset.series[dataset.first],
  };
}
const viewOf = (dataset, model) => dataset.models[data.models.indexOf(model)];

function errorColumns({ dataset, model, other }) {
  const error = (name, one) => viewOf(dataset, name)?.errors[one.at];
  const rival = other ?? data.baseline;
  const ratio = (one) => (error(model, one) != null && error(rival, one) ? error(model, one) / error(rival, one) : null);
  const best = (one) => data.models.reduce((least, name) => ((error(name, one) ?? Infinity) < (error(least, one) ?? Infinity) ? name : least), null);
  return [
    ...[...new Set([model, rival])].map((name) => ({ heading: `${dataset.metric} of ${name}`, value: (one) => error(name, one), format: (value) => number(value) })),
    rival !== model && { heading: "Ratio of the two", value: ratio, format: (value) => number(value, 2) },
    data.models.length > 1 && { heading: "Least error", text: (one) => best(one) ?? ABSENT },
  ].filter(Boolean);
}

function showModel({ dataset, model }) {
  const view = viewOf(dataset, model);
  const fact = ([key, value, meaning]) => [make("dt", {}, key), make("dd", {}, value, meaning && make("small", {}, meaning))];
  byId("fit").replaceChildren(...view.facts.flatMap(fact));
  byId("fit-title").textContent = `The fit of ${model}`;
  const steps = encoded(data.specs.steps, "y", { title: `Error (${dataset.metric})` });
  const step = (x, y) => `${model}, ${counted(x, "step")} ahead\n${dataset.metric} ${number(y)}`;
  plot("steps-chart", steps, dataset.steps, along(dataset.steps, model, step), model);
  plotCalibration("dataset-calibration-chart", dataset.calibration, model);

  const ends = Object.fromEntries(view.curves.map((row) => [row.curve, row.x.at(-1)]));
  byId("curves-caption").textContent = [
    "The model's error as it learnt.",
    ends.validation && "Validation is on recent history that it did not learn from.",
    ends.training > ends.validation && "Where that curve ends, training goes back to its best point and takes in the recent history too, so the loss may jump.",
  ].filter(Boolean).join(" ");
  plot("curves-chart", data.specs.curves, view.curves, along(view.curves, null, (x, y, row) => `Check ${x}\n${row.curve} loss ${number(y)}`));
}

function showSeries(choice) {
  const { dataset, model, other, series } = choice;
  const [own, rival] = [model, other].map((name) => viewOf(dataset, name)?.plots[series.at]);
  const score = (name, line) => `${name}: ${dataset.metric} ${number(viewOf(dataset, name).errors[series.at])}${line?.form ? `, ${line.form}` : ""}`;
  const hasRun = (name) => viewOf(dataset, name).errors.length;
  const said = (name, line) => (hasRun(name) ? score(name, line) : `No forecasts from ${name}; ${viewOf(dataset, name).facts[0][1]}`);
  const caption = [said(model, own), other && said(other, rival), series.unplotted ? "This page has no room to plot this series" : own && dataset.windows];
  const { above, below } = relatives(series, dataset.series, errorColumns(choice));
  const heading = [
    make("h3", { id: "forecast-title", tabindex: -1 }, dataset.series.length > 1 ? series.name : dataset.name),
    above,
    make("figcaption", { id: "forecast-caption" }, caption.filter(Boolean).join(" · ")),
  ];
  const show = (chart, figures) => byId("forecast").replaceChildren(make("figure", { id: "forecast-chart" }, heading, chart), make("div", {}, below, figures));
  if (!own) return show();

  const { form, ...line } = withTimes(own);
  const rows = [...series.observed.map(withTimes), line, ...(rival ? [{ ds: data.times[rival.ds], other: rival.forecast }] : [])];
  const spec = encoded(data.specs[dataset.dated ? "dated" : "counted"], "y", { title: dataset.quantity });
  const when = timeFormat(spec, rows.flatMap((row) => row.ds));
  const format = (value) => number(value, null, 12);
  const { chart, drawChart, points } = seriesChart(spec, rows, { when, format, names: { forecast: model, other } });
  show(chart, make("details", {}, make("summary", {}, "The figures"), table(forecastColumns(points, when, format, { forecast: model, other }), points, "Forecasts")));
  drawChart();
}

let shown = {};
let list;
function show() {
  const choice = chosen();
  const changed = (...keys) => keys.some((key) => choice[key] !== shown[key]);
  const { dataset, model, other, calibrated } = choice;
  const values = { dataset: dataset.name, model, other: other ?? "", "calibration-model": calibrated };
  for (const [id, value] of Object.entries(values)) boxes[id].value = value;
  if (changed("calibrated")) plotCalibration("calibration-chart", data.calibration, calibrated);
  if (changed("dataset")) {
    dataset.series.forEach((one, at) => Object.assign(one, { at, unplotted: !one.observed }));
    for (const part of document.querySelectorAll("[data-dataset]")) part.hidden = data.datasets[part.dataset.dataset] !== dataset;
    byId("finder").replaceChildren();
    byId("finder").hidden = dataset.series.length < 2;
    byId("scope").textContent = dataset.scope && `${dataset.scope} Grey names have no plot.`;
  }
  if (changed("dataset", "model")) showModel(choice);
  if (changed("dataset", "model", "other")) list = finder(byId("finder"), dataset.series, errorColumns(choice));
  if (changed("dataset", "model", "other", "series")) showSeries(choice);
  list.mark(choice.series);
  shown = choice;
}

for (const [id, box] of Object.entries(boxes)) {
  const forgotten = id === "dataset" ? { model: null, series: null } : {};
  box.addEventListener("change", () => (location.hash = linkTo({ [id]: box.value, ...forgotten })));
}
document.addEventListener("click", (event) => {
  // The address holds the reader's choices, so a link to a section must leave it alone.
  const link = event.target.closest("nav a");
  if (link) {
    event.preventDefault();
    goTo(byId(link.hash.slice(1)));
  }
  const cell = event.target.closest("[data-show]");
  if (!cell) return;
  const [row, column] = cell.dataset.show.split(",");
  const dataset = data.datasets[row];
  location.hash = linkTo({ dataset: dataset.name, model: data.models[column], ...(dataset !== shown.dataset && { series: null }) });
  goTo(byId("forecasts"));
});
function goTo(section) {
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

plotRanking();
matchMedia("(max-width: 799px)").addEventListener("change", () => matchMedia("print").matches || plotRanking());
follow(show);
// A link with choices in it is meant to show them. On a reload the browser keeps the place.
const asked = address();
if ((asked.dataset || asked.model || asked.series) && performance.getEntriesByType("navigation")[0]?.type === "navigate") goTo(byId("forecasts"));
