// Finding a series, moving within a hierarchy, and a series' chart.
const ROWS_PRINTED = 100; // as in the style sheet

const withTimes = (row) => ({ ...row, ds: data.times[row.ds] });

// The way to write each of these times: with no more detail than they need.
function timeFormat(spec, times, periods) {
  if (spec.layer[0].encoding.x.type !== "temporal") return (time) => periods?.[time - 1] ?? String(time);
  const length = [[864e5, 10], [6e4, 16], [1e3, 19], [1, 23]].find(([unit]) => times.every((time) => time % unit === 0))[1];
  return (time) => new Date(time).toISOString().slice(0, length).replace("T", " ");
}

function seriesLink({ name, unplotted }) {
  const breakable = name.split(/(?<=[/_])/).map((piece, at) => [at && make("wbr", {}), piece]);
  return make("a", { href: `#${new URLSearchParams({ series: name })}`, "data-series": name, class: unplotted && "soft" }, breakable);
}
const NAME_COLUMN = { heading: "Series", text: seriesLink };

function openSeries(name) {
  const next = linkTo({ series: name, all: null });
  const reveal = () => {
    const heading = document.querySelector(".series h3");
    heading.focus({ preventScroll: true });
    heading.closest(".series").scrollIntoView({ block: "start" });
  };
  if (next === location.hash) return reveal();
  addEventListener("hashchange", reveal, { once: true });
  location.hash = next;
}
// A link keeps the reader's other choices, also when it is copied or opened in a new tab.
for (const kind of ["click", "pointerdown"]) {
  document.addEventListener(kind, (event) => {
    const link = event.target.closest("[data-series]");
    link?.setAttribute("href", linkTo({ series: link.dataset.series, all: null }));
    if (!link || kind !== "click" || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openSeries(link.dataset.series);
  });
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// A search box over a table of all the series. `matches()` gives those found, as they are sorted.
function finder(place, series, columns, ...controls) {
  const input = make("input", { type: "search", placeholder: "Find a series by name", "aria-label": "Find a series by name", autocomplete: "off" });
  input.value = place.querySelector("[type=search]")?.value ?? "";
  const level = series[0]?.level ? [{ heading: "Level", text: (one) => one.level }] : [];
  const [box, hint] = table([NAME_COLUMN, ...columns, ...level], series, "Series", true);
  box.classList.add("finder");
  box.classList.toggle("long", series.length > 9);
  const body = box.querySelector("tbody");
  const owners = new Map([...body.rows].map((row, at) => [row, series[at]]));
  const count = make("span", { role: "status" });
  const cut = make("p", { class: "aside on-paper" });
  const matches = () => [...body.rows].filter((row) => !row.hidden).map((row) => owners.get(row));
  const filter = () => {
    const words = folded(input.value).split(/\s+/);
    for (const [row, one] of owners) row.hidden = !words.every((word) => (one.folded ??= folded(one.name)).includes(word));
    const found = matches().length;
    count.textContent = `${found < series.length ? `${number(found, 0)} of ` : ""}${counted(series.length, "series")}`;
    cut.textContent = found > ROWS_PRINTED ? `The first ${ROWS_PRINTED} of ${counted(found, "series")}.` : "";
  };
  input.addEventListener("input", filter);
  input.addEventListener("keydown", ({ key }) => {
    const found = key === "Enter" && (matches().find((one) => one.folded === folded(input.value)) ?? matches()[0]);
    if (found) openSeries(found.name);
  });
  place.replaceChildren(make("div", { class: "search" }, input, count, controls), box, hint, cut);
  filter();
  const mark = (chosen) => owners.forEach((one, row) => (one === chosen ? row.setAttribute("aria-current", true) : row.removeAttribute("aria-current")));
  return { matches, mark };
}

// The totals that a series is a part of, and its own parts at each level below.
function relatives(one, series, columns) {
  if (!one.level) return { above: null, below: [] };
  const totals = one.above.map((at, place) => [place ? " and of " : " Part of ", seriesLink(series[at])]);
  const above = make("p", { class: "above" }, `Level: ${one.level}.`, totals, totals.length ? "." : "");
  const at = series.indexOf(one);
  const parts = series.filter((other) => other.above.includes(at));
  const below = [...new Set(parts.map((part) => part.level))].map((level) => {
    const title = `Its parts by ${level}`;
    return [make("h4", {}, title), table([NAME_COLUMN, ...columns], parts.filter((part) => part.level === level), title, true)];
  });
  const absent = one.parts - parts.length;
  return { above, below: make("div", { class: "below" }, below, absent && make("p", { class: "aside" }, `Not on this page: ${counted(absent, "part")}.`)) };
}

const KEYS = {
  history: ["line", "muted", "History"],
  actual: ["line", "ink", "Actual"],
  forecast: ["line", "accent", "Forecast"],
  low80: ["area", "band0", "80% band"],
  low95: ["area", "band1", "95% band"],
  other: ["dashed", "other0"],
  unusual: ["ring", "other0", "Unusual"],
};

// A `chart` of `rows`, to draw once it is on the page, and its forecast `points`. `names` renames lines.
function seriesChart(spec, rows, { when, format, names = {} }) {
  const label = (key) => names[key] ?? KEYS[key][2];
  const byTime = new Map();
  for (const { ds, ...columns } of rows) {
    ds.forEach((time, at) => {
      const values = Object.entries(columns).map(([key, column]) => [key, column[at]]);
      byTime.set(time, { ...byTime.get(time), ...Object.fromEntries(values.filter(([, value]) => value != null)) });
    });
  }
  const text = (time, values) => {
    const lines = [when(time)];
    for (const key of Object.keys(KEYS).filter((key) => key in values)) {
      const [value, high] = [values[key], values[key.replace("low", "high")]];
      if (key === "unusual") lines.push("An unusual value");
      else if (key === "history" || key === "actual") lines.push(`Actual: ${number(value, null, 12)}`);
      else lines.push(`${label(key)}: ${format(value)}${key.startsWith("low") ? ` to ${format(high)}` : ""}`);
    }
    return [...new Set(lines)].join("\n");
  };
  const points = [...byTime]
    .sort(([a], [b]) => a - b)
    .map(([x, values]) => ({ x, y: values.forecast ?? values.actual ?? values.history, timed: true, first: "forecast" in values, values, text: () => text(x, values) }))
    .filter((point) => point.y != null);

  const box = make("div", { class: "chart tall" });
  const shown = Object.keys(KEYS).filter((key) => points.some((point) => key in point.values));
  const keys = shown.map((key) => make("span", {}, make("i", { class: KEYS[key][0], style: `color: var(--${KEYS[key][1]})` }), label(key)));
  return {
    chart: [box, make("p", { class: "legend" }, keys)],
    drawChart: () => draw(box, encoded(spec, "color", { legend: null }), rows, points),
    points: points.filter((point) => point.first),
  };
}

// The columns of a table whose rows are those `points`.
function forecastColumns(points, when, format, names = {}) {
  const headings = { actual: "Actual", forecast: "Forecast", low80: "80% low", high80: "80% high", low95: "95% low", high95: "95% high", ...names };
  const held = Object.keys(headings).filter((key) => points.some((point) => key in point.values));
  return [{ heading: "Time", text: (point) => when(point.x) }, ...held.map((key) => ({ heading: headings[key], value: (point) => point.values[key], format }))];
}
