const [datasetBox, modelBox, seriesBox] = ["dataset", "model", "series"].map(byId);

function show(id, name, rows, chosen) {
  byId(id).closest("figure").hidden = !rows.length && name !== "dated" && name !== "counted";
  const spec = { ...data.specs[name], params: [{ name: "chosen", value: chosen ?? "" }] };
  draw(byId(id), rows.length ? spec : null, rows);
}

function drawOverview() {
  show("time-chart", "time", data.time);
  show("ranks-chart", document.body.clientWidth < 800 ? "narrow ranks" : "ranks", data.ranks);
  const chosen = data.models[byId("calibration-model").value];
  show("calibration-chart", "calibration", data.calibration, chosen);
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
  show("steps-chart", "steps", dataset.steps, name);
  show("dataset-calibration-chart", "calibration", dataset.calibration, name);
  show("curves-chart", "curves", model.curves);
  drawSeries();
}

function drawSeries() {
  const { dataset, name, model } = selected();
  const choice = model.choices[seriesBox.selectedIndex];
  byId("forecast-title").textContent = model.choices.length > 1 ? `${name} · ${choice.label}` : name;
  byId("forecast-caption").textContent = choice?.caption ?? `No forecasts; ${model.facts[0][1]}`;
  byId("forecast-chart").hidden = !choice;
  const rows = choice ? [...dataset.observed[choice.series], ...choice.rows] : [];
  show("forecast-chart", dataset.dated ? "dated" : "counted", rows);
}

document.addEventListener("click", ({ target }) => {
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

drawOverview();
showDataset();
