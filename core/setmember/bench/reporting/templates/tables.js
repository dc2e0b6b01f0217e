// The tables that depend on the reader's choices. A cell is {text, value, status, anchor}.
const COLUMNS_ON_A4 = 7;
const ratioText = (ratio) => String(Number(ratio.toPrecision(3)));

function table(heads, lines) {
  const head = (text) => element("th", {}, element("button", { type: "button" }, text));
  const cell = ({ text, value, status, anchor }, column) => {
    const content = anchor ? element("a", { href: `#${anchor}` }, text) : text;
    const made = element(column ? "td" : "th", { className: status ?? "" }, content);
    made.dataset.head = heads[column];
    if (value != null) made.dataset.value = value;
    return made;
  };
  return element(
    "table", {},
    element("thead", {}, element("tr", {}, ...heads.map(head))),
    element("tbody", {}, ...lines.map((line) => element("tr", {}, ...line.map(cell)))),
  );
}

// A column for each chosen backend, cut into tables that fit a page.
function tablesByBackend(corner, backends, lines) {
  const columns = [...backends.keys()].filter((k) => isChosen(backends[k]));
  const size = Math.ceil(columns.length / Math.ceil(columns.length / COLUMNS_ON_A4));
  const tables = [];
  while (columns.length) {
    const part = columns.splice(0, size);
    const cells = lines.map((line) => [line[0], ...part.map((k) => line[k + 1])]);
    tables.push(table([corner, ...part.map((k) => backends[k])], cells));
  }
  return tables;
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const order = (...lines) => {
    const [a, b] = lines.map((line) => line.cells[heading.cellIndex]);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x && y) return sign * (x - y);
    // Cells without a number go last either way.
    if (x || y) return x ? -1 : 1;
    return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  };
  body.append(...[...body.rows].sort(order));
}

function showCases() {
  const { backends, [clock()]: shown } = contest();
  one("#case-table").replaceChildren(...tablesByBackend("case", backends, shown.cases));
}

function showPair() {
  const { backends, [clock()]: { cases, times } } = contest();
  const [a, b] = [one("#first").selectedIndex, one("#second").selectedIndex];
  const lines = cases.map((line) => {
    const [first, second] = [line[a + 1], line[b + 1]];
    const value = first.value && second.value ? second.value / first.value : null;
    return [line[0], first, second, { text: value ? ratioText(value) : "–", value }];
  });
  const logs = times[a].flatMap((time, k) => (time && times[b][k] ? Math.log(times[b][k] / time) : []));
  const mean = Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length);
  const sentence = logs.length
    ? `${backends[b]} takes ${ratioText(mean)} times as long as ${backends[a]}. That is a geometric ` +
      `mean over the cases that both solved: ${logs.length} of ${times[a].length}.`
    : "No case was solved by both.";
  const heads = ["case", backends[a], backends[b], "second ÷ first"];
  one("#pair-table").replaceChildren(element("p", {}, sentence), table(heads, lines));
}

function showAgreement() {
  const tallies = new Map(contest().agreement.map(([name, others]) => [name, new Map(others)]));
  const backends = [...tallies.keys()].filter(isChosen);
  const cell = (tally) => {
    if (!tally?.compared) return { text: "–" };
    const same = tally.compared - tally.differing.length;
    const status = tally.differing.length ? "differ" : "agree";
    return { text: `${same}/${tally.compared}`, value: same / tally.compared, status };
  };
  const lines = backends.map((a) => [{ text: a }, ...backends.map((b) => cell(tallies.get(a).get(b)))]);
  const parts = backends.length > 1
    ? [...tablesByBackend("backend", backends, lines), ...differences(backends, tallies)]
    : [element("p", {}, "Fewer than two least-squares backends are shown.")];
  one("#agreement-table").replaceChildren(...parts);
}

// Names the cases of each pair once, and together the backends from which one differs alike.
function differences(backends, tallies) {
  const casesOf = (a, b) => tallies.get(a).get(b)?.differing ?? [];
  const discord = (a) => backends.reduce((sum, b) => sum + casesOf(a, b).length, 0);
  const oddFirst = [...backends].sort((a, b) => discord(b) - discord(a));
  return oddFirst.flatMap((a, place) => {
    const others = oddFirst.slice(place + 1).filter((b) => casesOf(a, b).length);
    return [...Map.groupBy(others, (b) => casesOf(a, b).join(", "))].map(([cases, names]) =>
      element("p", { className: "note" }, element("b", {}, a), ` differs from ${names.join(", ")} on ${cases}.`));
  });
}
