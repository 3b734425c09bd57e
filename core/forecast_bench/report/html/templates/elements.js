// Elements, tables and the address. Text enters the page only as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ABSENT = "-";

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;

// With so many decimals, or else with the significant `digits`.
const formats = new Map();
function number(value, decimals, digits = 4) {
  if (value == null) return ABSENT;
  if (value && (Math.abs(value) >= 1e15 || (decimals ?? -Math.log10(Math.abs(value))) > 8)) return value.toExponential(3);
  const fixed = decimals ?? (Math.abs(value) >= 10 ** (digits - 1) ? 0 : null);
  const key = fixed ?? -digits;
  const places = Math.min(fixed, 8);
  const options = fixed == null ? { maximumSignificantDigits: digits } : { minimumFractionDigits: places, maximumFractionDigits: places };
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat("en", { ...options, signDisplay: "negative" }));
  return formats.get(key).format(value);
}
const percent = (share, decimals = 1) => (share == null ? ABSENT : `${number(100 * share, decimals)}%`);
const signed = (value, format) => (value > 0 ? "+" : "") + format(value);

// The reader's choices are kept after the #, so that links, reloads and Back all work.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
function linkTo(changes) {
  const pairs = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(pairs)}`;
}
function follow(show) {
  addEventListener("hashchange", show);
  show();
}

// A column has a `heading`, and for each row a `text` or a `value` with its `format`.
function table(columns, rows, label, sortable = false) {
  const kind = (column, at) => (at ? (column.value ? "n" : null) : "name");
  const heading = (column, at) =>
    sortable
      ? make("th", { class: kind(column, at), "data-first": column.value ? "descending" : "ascending" }, make("button", {}, column.heading))
      : make("th", { class: kind(column, at) }, column.heading);
  const cell = (row) => (column, at) => {
    const value = column.value?.(row);
    const content = column.text?.(row) ?? column.format(value, row);
    return make(at ? "td" : "th", { class: kind(column, at), scope: !at && "row", "data-value": value }, content);
  };
  const body = make("tbody", {}, rows.map((row) => make("tr", {}, columns.map(cell(row)))));
  const head = make("thead", {}, make("tr", {}, columns.map(heading)));
  const box = make("div", { class: `card scroll${rows.length > 14 ? " long" : ""}` }, make("table", { "aria-label": label, style: `--columns: ${columns.length}` }, head, body));
  return [box, sidewaysHint(box)];
}

// Says so when a table is wider than its box, and then lets the keyboard scroll it.
function sidewaysHint(box) {
  const hint = make("p", { class: "hint", hidden: true }, "Scroll sideways for more →");
  const watcher = new ResizeObserver(() => {
    if (!box.isConnected) return watcher.disconnect();
    requestAnimationFrame(() => {
      hint.hidden = box.scrollWidth <= box.clientWidth + 1;
      if (hint.hidden && box.scrollHeight <= box.clientHeight + 1) box.removeAttribute("tabindex");
      else box.tabIndex = 0;
    });
  });
  watcher.observe(box);
  return hint;
}
for (const box of document.querySelectorAll(".scroll")) box.after(sidewaysHint(box));

const byName = new Intl.Collator("en", { numeric: true }).compare;
function sortBy(heading) {
  const reverse = { ascending: "descending", descending: "ascending" };
  const order = reverse[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    if (!heading.matches(".n")) return sign * byName(a.textContent, b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort(compare));
}
document.addEventListener("click", ({ target }) => {
  const heading = target.closest("[data-first]");
  if (heading) sortBy(heading);
});

// Paper has nothing to click on.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const one of closed) one.open = true;
  addEventListener("afterprint", () => closed.forEach((one) => (one.open = false)), { once: true });
});
