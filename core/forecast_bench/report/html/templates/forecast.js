const MOST_TOGETHER = data.plotsOnly ? 12 : 50;
const { series, unit } = data;
const own = (value, one) => number(value, one.decimals);
const tested = series.some((one) => one.accuracy);
const columns = [
  { heading: "Next", value: (one) => one.ahead.forecast[0], format: own },
  series[0].ahead.forecast.length > 1 && { heading: "Total", value: (one) => one.total, format: own },
  series.some((one) => one.change != null) && { heading: data.changeHeading, value: (one) => one.change, format: (share) => signed(share, percent) },
  tested && { heading: "Typical error", value: (one) => one.accuracy?.error, format: (error) => number(error) },
  tested && { heading: "Error as a share", value: (one) => one.accuracy?.relative_error, format: (share) => percent(share) },
  series.some((one) => one.unusual) && { heading: "Unusual values", value: (one) => one.unusual?.count ?? 0, format: String },
].filter(Boolean);

function explanation(one, steps, when, format) {
  const terms = data.terms.map((name, at) => ({ name, values: one.terms[at] }));
  const [trend, ...others] = terms.filter(({ values }, at) => !at || values.some(Boolean));
  const [first, last] = [trend.values[0], trend.values.at(-1)].map(format);
  const effect = ({ name, values }) => {
    const sorted = values.toSorted((a, b) => a - b);
    const peak = (verb, value) => `${verb} ${values.length > 1 ? "as much as " : ""}${format(Math.abs(value))} (${when(steps[values.indexOf(value)].x)})`;
    const moves = [sorted.at(-1) > 0 && peak("adds", sorted.at(-1)), sorted[0] < 0 && peak("takes away", sorted[0])];
    const acting = values.filter(Boolean).length;
    const share = acting < values.length ? `, in ${acting} of the ${counted(values.length, unit)}` : "";
    return `${name}: ${moves.filter(Boolean).join(" and ")}${share}.`;
  };
  const sentences = [`${trend.name}: ${first === last ? `steady at ${first}` : `from ${first} to ${last}`}.`, ...others.map(effect)];
  const [time, forecast] = forecastColumns(steps, when, format);
  const parts = [trend, ...others].map(({ name, values }) => ({ heading: name, value: ({ at }) => values[at], format }));
  const figures = others.length && make("details", {}, make("summary", {}, `The parts, ${unit} by ${unit}`), table([time, forecast, ...parts], steps, "Parts"));
  return make("div", { class: "why" }, make("h4", {}, "Why"), make("ul", {}, sentences.map((text) => make("li", {}, text))), figures);
}

function accuracy({ accuracy: found, ahead }) {
  const sentences = found
    ? [
        `In tests on the history, ${counted(found.checks, "forecast")} ${found.checks > 1 ? "were" : "was"} off by ${number(found.error)} on average`,
        found.relative_error == null ? ". " : `, which is ${percent(found.relative_error)} of the actual values. `,
        ahead.forecast.length > 1 && found.first_error != null && found.last_error != null && `That was ${number(found.first_error)} for the first ${unit} and ${number(found.last_error)} for the last. `,
        `For comparison, ${data.naiveRule} was off by ${number(found.naive_error)}. `,
        found.bias && `The forecasts ran ${number(Math.abs(found.bias))} too ${found.bias > 0 ? "high" : "low"} on average. `,
        found.covered != null && `The 80% band held ${percent(found.covered, 0)} of the actual values.`,
      ]
    : "This series was not tested on its history.";
  return make("div", { class: "accuracy" }, make("h4", {}, "How far off it has been"), make("p", {}, sentences));
}

function unusualValues({ unusual: found }, when, format) {
  if (!found) return [make("h4", {}, "Unusual values"), make("p", {}, "None were found in the history.")];
  const done = (action) =>
    action.replace(/^replaced by (.*)/, "Replaced by the usual value ($1)").replace(/^left out by (.*)/, "Left out ($1)").replace(/^kept$/, "Kept as it is");
  const columns = [
    { heading: "Time", text: (at) => when(found.ds[at]) },
    { heading: "Value", value: (at) => found.y[at], format: (value) => number(value, null, 12) },
    { heading: "Usual value", value: (at) => found.expected[at], format },
    { heading: "What was done", text: (at) => done(found.action[at]) },
  ];
  const cut = found.count > found.ds.length && make("p", { class: "aside" }, `The latest ${found.ds.length} of ${number(found.count, 0)}; --anomalies lists them all.`);
  return make("div", { class: "unusual" }, make("h4", {}, "Unusual values"), table(columns, [...found.ds.keys()], "Unusual values"), cut);
}

// A typing error of a hundred times the usual must not flatten the forecast.
function scaleWithout(odd, history, ahead) {
  const usual = [history.history.filter((_, at) => !odd.ds.includes(history.ds[at])), ahead.low95, ahead.high95].flat();
  const sorted = usual.filter((value) => value != null).sort((a, b) => a - b);
  const [low, high] = [sorted[0], sorted.at(-1)];
  const near = odd.unusual.filter((value) => value >= 2 * low - high && value <= 2 * high - low);
  if (near.length === odd.ds.length || low === high) return null;
  return { domain: [Math.min(low, ...near), Math.max(high, ...near)], zero: false, nice: true, clamp: true };
}

function card(one) {
  const [history, ahead] = [one.history, one.ahead].map(withTimes);
  if (document.body.clientWidth < 640) {
    // On a phone a long history would leave the forecast a few pixels.
    for (const key of ["ds", "history"]) history[key] = history[key].slice(-Math.max(4 * ahead.ds.length, 26));
  }
  const when = timeFormat(data.spec, [...history.ds, ...ahead.ds], data.periods);
  const format = (value) => own(value, one);
  const inView = [...(one.unusual?.ds.keys() ?? [])].filter((at) => one.unusual.ds[at] >= history.ds[0]);
  const odd = { ds: inView.map((at) => one.unusual.ds[at]), unusual: inView.map((at) => one.unusual.y[at]) };
  const scale = scaleWithout(odd, history, ahead);
  const { chart, drawChart } = seriesChart(scale ? encoded(data.spec, "y", { scale }) : data.spec, [history, ahead, odd], { when, format });
  const { above, below } = relatives(one, series, columns);
  const asked = data.quantiles.map((level, place) => ({ heading: `${number(100 * level)}% quantile`, value: ({ at }) => one.quantiles[place][at], format }));
  // Not the chart's points, in which the hour that a clock repeats is one.
  const steps = ahead.ds.map((x, at) => ({ x, at, values: Object.fromEntries(Object.keys(ahead).map((key) => [key, ahead[key][at]])) }));
  const figures = table([...forecastColumns(steps, when, format), ...asked], steps, "Forecast");
  const element = make(
    "article",
    { class: "card series" },
    make(
      "figure",
      {},
      make("h3", { tabindex: -1 }, one.name),
      above,
      one.fallback && make("p", {}, `The model could not forecast this series, so this is ${one.fallback}: it repeats the past.`),
      chart,
      scale && make("p", { class: "aside" }, "Unusual values beyond the scale are drawn at its edge."),
    ),
    below,
    data.plotsOnly
      ? make("details", { open: series.length === 1 }, make("summary", {}, "The figures"), figures)
      : [make("h4", {}, "The forecast"), figures, explanation(one, steps, when, format), accuracy(one), unusualValues(one, when, format)],
  );
  return { element, drawChart };
}

const together = make("input", { type: "checkbox", autocomplete: "off" });
const list = finder(byId("finder"), series, columns, make("label", {}, together, " Show them together, as for printing"));
together.addEventListener("change", () => (location.hash = linkTo({ all: together.checked ? "yes" : "no" })));

function show() {
  const { series: name, all } = address();
  const chosen = series.find((one) => one.name === name);
  together.checked = all ? all === "yes" : data.plotsOnly && !chosen;
  const wanted = together.checked ? list.matches() : [chosen ?? series[0]];
  list.mark(together.checked ? null : wanted[0]);
  const cards = wanted.slice(0, MOST_TOGETHER).map(card);
  const notes = [
    name && !chosen && `This page has no series named ${name}.`,
    wanted.length > MOST_TOGETHER && `These are the first ${MOST_TOGETHER} of ${counted(wanted.length, "series")}; search to see others.`,
  ];
  byId("cards").replaceChildren(...notes.filter(Boolean).map((note) => make("p", { class: "aside" }, note)), ...cards.map((one) => one.element));
  for (const one of cards) one.drawChart();
}
follow(show);

let waiting;
for (const kind of ["input", "click"]) {
  byId("finder").addEventListener(kind, ({ target }) => {
    if (!together.checked || !target.closest(kind === "input" ? "[type=search]" : "[data-first]")) return;
    clearTimeout(waiting);
    waiting = setTimeout(show, 250);
  });
}
