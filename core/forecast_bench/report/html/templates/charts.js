// Draws a chart to fill its box, and again when the box's width changes.
const drawings = new Map(); // by box: what it shows, and a promise of its latest chart

// `points` are what the reader can ask about: each has `x`, `y` and a `text()`.
function draw(box, spec, rows, points = []) {
  const render = async (previous) => {
    previous?.finalize();
    box.replaceChildren();
    box.onkeydown = box.onfocus = box.onpointermove = box.onpointerdown = null;
    if (!spec || !box.clientWidth) return null;
    const legend = { ...data.config.legend, columns: box.clientWidth < 480 ? 3 : 0 };
    const whole = {
      ...spec,
      datasets: { rows: structuredClone(rows) },
      width: (box.dataset.width = box.clientWidth),
      height: box.clientHeight,
      autosize: { type: "fit", contains: "padding" },
      config: { ...data.config, legend },
    };
    // Errors only: Vega warns of every layer that happens to be empty.
    const options = { actions: false, renderer: "svg", tooltip: !points.length, logLevel: 1 };
    const chart = await vegaEmbed(box.appendChild(make("div", {})), whole, options);
    if (points.length) addTooltip(box, chart.view, points);
    return chart;
  };
  const chart = (drawings.get(box)?.chart ?? Promise.resolve()).then(render);
  drawings.set(box, { chart, again: () => draw(box, spec, rows, points) });
  for (const [other, drawing] of drawings) {
    if (other.isConnected) continue;
    drawings.delete(other);
    drawing.chart.then((old) => old?.finalize());
  }
}

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    for (const [box, { again }] of [...drawings]) {
      if (box.clientWidth && box.clientWidth !== Number(box.dataset.width)) again();
    }
  }, 100);
});

// For the nearest point, by mouse, by touch and by the arrow keys.
function addTooltip(box, view, points) {
  const [left, top] = view.origin().map((edge, at) => edge + view.padding()[at ? "top" : "left"]);
  const places = points.map(({ x, y }) => [left + view.scale("x")(x), top + view.scale("y")(y)]);
  const pointer = make("i", { class: "pointer", hidden: true });
  const tip = make("div", { class: "tip", hidden: true, "aria-hidden": true });
  const spoken = make("span", { class: "sr", role: "status" });
  box.append(pointer, tip, spoken);
  box.tabIndex = 0;
  box.setAttribute("role", "application");
  box.setAttribute("aria-label", "Chart. The arrow keys move from point to point.");

  let current = Math.max(points.findIndex((point) => point.first), 0);
  const hide = () => (pointer.hidden = tip.hidden = true);
  const show = (at) => {
    current = Math.min(Math.max(at, 0), points.length - 1);
    const [x, y] = places[current];
    spoken.textContent = tip.textContent = points[current].text();
    pointer.hidden = tip.hidden = false;
    Object.assign(pointer.style, { left: `${x}px`, top: `${y}px` });
    Object.assign(tip.style, { left: 0, top: y < box.clientHeight / 2 ? `${y + 14}px` : `${y - tip.offsetHeight - 14}px` });
    tip.style.left = `${Math.max(Math.min(x - tip.offsetWidth / 2, box.clientWidth - tip.offsetWidth - 1), 0)}px`;
  };
  box.onpointermove = box.onpointerdown = (event) => {
    const corner = box.getBoundingClientRect();
    const [x, y] = [event.clientX - corner.left, event.clientY - corner.top];
    // Along a line of times, the height of the finger says nothing.
    const distances = places.map(([a, b], at) => Math.hypot(a - x, points[at].timed ? 0 : b - y));
    show(distances.reduce((best, one, at) => (one < distances[best] ? at : best), 0));
  };
  box.onpointerleave = (event) => event.pointerType === "mouse" && hide();
  box.onfocus = () => show(current);
  box.onblur = hide;
  box.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Escape") hide();
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(current + step);
  };
}

// A copy in which each layer's `channel` has these settings.
function encoded(spec, channel, settings) {
  const copy = structuredClone(spec);
  for (const layer of copy.layer) Object.assign(layer.encoding[channel], settings);
  return copy;
}
