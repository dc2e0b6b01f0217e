// Draws with Plotly the charts that chart_layout.py has laid out.
const PRINTED_WIDTH = 660, HEIGHT = 340;
const SHAPES = {
  "circle": "M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0",
  "square": "M-4,-4h8v8h-8z",
  "diamond": "M0,-5l5,5l-5,5l-5,-5z",
  "triangle-up": "M0,-5l5,8h-10z",
  "triangle-down": "M0,5l5,-8h-10z",
  "pentagon": "M0,-5L4.8,-1.5L2.9,4L-2.9,4L-4.8,-1.5z",
  "star": "M0,-6L1.4,-1.9H5.7L2.2,0.7L3.5,4.9L0,2.3L-3.5,4.9L-2.2,0.7L-5.7,-1.9H-1.4z",
};

// Plotly reads tags in its texts.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

function swatch(name) {
  const { colour, marker, dashed } = looks.get(name);
  const holder = element("span");
  holder.innerHTML =
    `<svg class="swatch" viewBox="-15 -7 30 14" fill="none" stroke="${colour}" stroke-width="1.6">` +
    `<path d="M-15,0h30" stroke-dasharray="${dashed ? "4 3" : "none"}"/><path d="${SHAPES[marker]}"/></svg>`;
  return holder.firstChild;
}

// Two traces for each line: its values, and the marks of its failures.
function traces(line, steps) {
  const { colour, marker, dashed } = looks.get(line.name);
  const trace = (points) => ({
    name: literal(line.name),
    x: points.map((point) => point.x),
    y: points.map((point) => point.drawn_at),
    hoverinfo: "text",
    hovertext: points.map(({ x, y, fault, note }) =>
      [note ?? line.name, y === null ? `at ${x}` : `${ratioText(y)} at ${ratioText(x)}`, fault]
        .filter(Boolean).map(literal).join("<br>")),
  });
  const known = line.points.filter((point) => point.y !== null);
  const sizes = known.map((_, k) => (!steps || k === known.length >> 1 ? 8 : 0));
  return [
    {
      ...trace(known),
      mode: "lines+markers",
      line: { color: colour, width: 1.8, dash: dashed ? "5px,4px" : "solid", shape: steps ? "hv" : "linear" },
      marker: { symbol: `${marker}-open`, color: colour, size: sizes, opacity: 1, line: { width: 1.5 } },
      error_y: {
        array: known.map(({ drawn_at, factor }) => drawn_at * ((factor ?? 1) - 1)),
        arrayminus: known.map(({ drawn_at, factor }) => drawn_at * (1 - 1 / (factor ?? 1))),
        color: colour, thickness: 1, width: 0,
      },
    },
    {
      ...trace(line.points.filter((point) => point.fault)),
      mode: "markers",
      marker: { symbol: "x-thin", color: colour, size: 8, line: { color: colour, width: 2.5 } },
    },
  ];
}

function axis({ title, log, ticks, labels, limits }) {
  return {
    title: { text: title, standoff: 6 },
    type: log ? "log" : "linear",
    range: log ? limits.map(Math.log10) : limits,
    tickvals: ticks, ticktext: labels, tickangle: 0,
    gridcolor: themed("--rule"), zeroline: false, automargin: true,
  };
}

function layout(chart) {
  const band = chart.fault_band && {
    type: "rect", xref: "paper", x0: 0, x1: 1, y0: chart.fault_band, y1: chart.y.limits[1],
    fillcolor: themed("--panel"), line: { width: 0 }, layer: "below",
  };
  return {
    height: HEIGHT,
    width: printing ? PRINTED_WIDTH : undefined,
    margin: { l: 50, r: 12, t: 8, b: 42 },
    xaxis: axis(chart.x),
    yaxis: axis(chart.y),
    shapes: band ? [band] : [],
    showlegend: false,
    hovermode: "closest",
    // On a phone a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    font: { family: "system-ui, sans-serif", size: 12, color: themed("--ink") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  };
}

// The legend is ordinary text, which wraps and is never cut, however long and many the names.
function legend(lines, plot) {
  const pickOut = (picked) => Plotly.restyle(plot, {
    opacity: lines.flatMap((line) => Array(2).fill(!picked || line === picked ? 1 : 0.12)),
  });
  return element("ul", { className: "legend" }, ...lines.map((line) => element(
    "li",
    { onmouseenter: () => pickOut(line), onmouseleave: () => pickOut(null) },
    swatch(line.name),
    line.name + (line.slope === null ? "" : ` (slope ${line.slope.toFixed(2)})`),
  )));
}

function figure(chart) {
  const lines = chart.lines.filter((line) => line.backends.some(isChosen));
  if (!lines.length) return [];
  const plot = element("div", { className: "plot" });
  const notes = chart.coinciding
    .map((names) => names.filter((name) => lines.some((line) => line.name === name)))
    .filter((names) => names.length > 1)
    .map((names) => element("p", { className: "note" }, `These coincide: ${names.join(", ")}.`));
  const node = element("figure", {}, element("figcaption", {}, chart.title), plot, legend(lines, plot), ...notes);
  const settings = { responsive: !printing, displayModeBar: false };
  const draw = () => Plotly.newPlot(plot, lines.flatMap((line) => traces(line, chart.steps)), layout(chart), settings);
  return [{ node, draw }];
}

function showCharts() {
  for (const plot of all(".plot")) Plotly.purge(plot);
  for (const kind of ["profiles", "precision", "growth"]) {
    const figures = contest()[clock()][kind].flatMap(figure);
    one(`#${kind}`).hidden = !figures.length;
    one(`#${kind} .charts`).replaceChildren(...figures.map(({ node }) => node));
    for (const { draw } of figures) draw();
  }
}
