// What the reader has chosen, and the controls that change it.
const data = JSON.parse(document.getElementById("data").textContent);
const looks = new Map(data.looks);
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const darkScheme = matchMedia("screen and (prefers-color-scheme: dark)");
let printing = false;

const clock = () => one("[name=clock]:checked").value;
const contest = () => data.contests[one("#contest").selectedIndex];
const isChosen = (backend) => all("#chooser input")[data.backends.indexOf(backend)].checked;

// Children that are strings become text, never markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function refresh() {
  for (const each of all("[data-clock]")) each.hidden = each.dataset.clock !== clock();
  for (const each of all("[data-backend]")) {
    each.hidden = !isChosen(data.backends[each.dataset.backend]);
  }
  for (const table of all("table.ranking")) table.hidden = !one("tbody tr:not([hidden])", table);
  if (!contest()) return;
  showPair();
  showCases();
  showAgreement();
  showCharts();
}

function chooseAll(chosen) {
  for (const box of all("#chooser input")) box.checked = chosen;
  refresh();
}

function offerPair() {
  const { backends, leaders } = contest() ?? { backends: [], leaders: [] };
  ["#first", "#second"].forEach((selector, place) => {
    one(selector).replaceChildren(...backends.map((name) => element("option", {}, name)));
    one(selector).selectedIndex = backends.indexOf(leaders[place] ?? leaders[0]);
  });
}

function openFailure(hash) {
  const failure = document.getElementById(hash.slice(1));
  if (failure?.tagName === "DETAILS") failure.open = true;
}

async function copyCommand(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected: press Ctrl-C";
  }
}

function setPrinting(now) {
  printing = now;
  for (const failure of all("details")) failure.open = now;
  if (contest()) showCharts();
}

function start() {
  for (const box of all("#chooser input")) box.after(swatch(data.backends[box.value]));
  one("#controls").onchange = refresh;
  one("#choose-all").onclick = () => chooseAll(true);
  one("#choose-none").onclick = () => chooseAll(false);
  one("#contest").onchange = () => (offerPair(), refresh());
  one("#first").onchange = one("#second").onchange = showPair;
  document.onclick = ({ target }) => {
    if (target.matches("thead button")) sortBy(target.parentElement);
    if (target.matches(".copy")) copyCommand(target);
    if (target.matches("td a")) openFailure(target.hash);
  };
  darkScheme.onchange = () => contest() && showCharts();
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  offerPair();
  refresh();
  openFailure(location.hash);
}
