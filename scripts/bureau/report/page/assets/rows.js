// The list of rows. Its filters are stored in the URL, so that any figure can link to its rows.

const PAGE = 50;
const OFFERED = ["study", "policy", "kind", "status", "tier", "label", "correct"];
// In a job, these rows show the user's label, so "wrong" would be misleading.
const WRONG = data.isJob ? "Bureau predicted otherwise" : "wrong";
const selects = {};
let filters = new URLSearchParams();
let shown = []; // The rows that pass the filters.
let chosen = -1; // An index into `shown`.
let first = 0;
let searchable = null;

function searchTest(query) {
  const terms = folded(query).matchAll(/"([^"]*)"?|(\S+)/g); // Words, and phrases in quotation marks.
  const words = [...terms].map(([, phrase, word]) => phrase?.trim() ?? word).filter(Boolean);
  const [texts, answers] = (searchable ??= [data.text, data.answer].map((c) => c.values.map(folded)));
  return (row) =>
    words.every(
      (word) =>
        texts[data.text.codes[row]].includes(word) ||
        answers[data.answer.codes[row]].includes(word) ||
        data.name[row].toLowerCase() === word ||
        data.alias[row].toLowerCase().includes(word),
    );
}

const facetParts = (name, value) => (name === "label" && data.isMulti ? value.split("; ") : [value]);

function testOf(name) {
  const wanted = filters.getAll(name);
  if (name === "q") return searchTest(wanted[0]);
  if (name === "least") {
    const least = Number(wanted[0]);
    return (row) => (data.confidence[row] ?? -1) >= least && !facetAt("doubt", row);
  }
  const facet = Object.hasOwn(data.facets, name) ? data.facets[name] : null;
  const passing = facet?.values.map((value) => facetParts(name, value).some((part) => wanted.includes(part)));
  return (row) => passing?.[facet.codes[row]];
}

function showFilters() {
  document.querySelectorAll(".chip").forEach((chip) => chip.remove());
  if (document.activeElement !== byId("search")) byId("search").value = filters.get("q") ?? "";
  for (const select of Object.values(selects)) select.value = "";
  for (const name of new Set(filters.keys())) {
    const values = filters.getAll(name);
    const select = Object.hasOwn(selects, name) && values.length === 1 ? selects[name] : null;
    if (select) select.value = values[0];
    if (name === "q" || select?.value) continue;
    const text = `${name === "least" ? "confidence from" : `${name}:`} ${values.join(", ")} ×`;
    const onclick = () => setFilter(name, "");
    byId("filters").append(element("button", { className: "chip", onclick }, text));
  }
}

function applyFilters() {
  const tests = [...new Set(filters.keys())].map(testOf);
  shown = [];
  for (let row = 0; row < data.name.length; row++) {
    if (tests.every((test) => test(row))) shown.push(row);
  }
  [chosen, first] = [-1, 0];
  showFilters();
  showList();
  showStory();
}

function setFilter(name, value) {
  if (value) filters.set(name, value);
  else filters.delete(name);
  history.replaceState(null, "", `#${filters.size ? filters : "rows"}`);
  applyFilters();
}

function rowElement(row, place) {
  const isRated = data.confidence[row] !== null && facetAt("status", row) !== "given";
  const confidence = isRated ? `${Math.floor(100 * data.confidence[row])}%` : "";
  const details = [data.alias[row], facetAt("policy", row), facetAt("tier", row), confidence];
  details.push(facetAt("confusion", row));
  const about = element(
    "span",
    { className: "about" },
    element("span", { className: "label" }, data.name[row]),
    element("b", {}, valueAt(data.answer, row)),
    tag(facetAt("status", row)),
    tag(facetAt("audited", row) === "no" || facetAt("correct", row) === "no" ? WRONG : ""),
    element("span", { className: "label" }, details.filter(Boolean).join(" · ")),
  );
  const text = element("span", { className: "text" }, valueAt(data.text, row).slice(0, 400));
  const made = element("button", { onclick: () => choose(place) }, about, text);
  if (place === chosen) made.setAttribute("aria-current", "true");
  return element("li", {}, made);
}

function showList() {
  const page = shown.slice(first, first + PAGE);
  byId("list").replaceChildren(...page.map((row, n) => rowElement(row, first + n)));
  const range = shown.length > PAGE ? `${counted(first + 1)} to ${counted(first + page.length)} of ` : "";
  byId("count").textContent = `${range}${counted(shown.length)} ${shown.length === 1 ? "row" : "rows"}`;
  byId("pages").hidden = shown.length <= PAGE;
  byId("earlier").disabled = !first;
  byId("later").disabled = first + PAGE >= shown.length;
}

async function showStory() {
  const row = shown[chosen];
  const story = row === undefined ? null : await storyOf(row);
  if (row !== shown[chosen]) return;
  const name = [data.name[row], data.alias[row], facetAt("policy", row)].filter(Boolean).join(" · ");
  byId("panel").classList.toggle("open", row !== undefined);
  byId("heading").textContent = row === undefined ? "Choose a row to see its explanation." : name;
  byId("story").replaceChildren(...(row === undefined ? [] : storyElements(row, story)));
  byId("panel").scrollTop = 0;
}

function choose(place) {
  chosen = Math.min(Math.max(place, 0), shown.length - 1);
  first = Math.max(chosen, 0) - (Math.max(chosen, 0) % PAGE);
  showList();
  showStory();
  const current = byId("list").querySelector("[aria-current]");
  current?.focus({ preventScroll: true });
  current?.scrollIntoView({ block: "nearest" });
}

function step(by) {
  choose(chosen + by);
}

function turn(pages) {
  first += pages * PAGE;
  showList();
  byId("rows").scrollIntoView();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  "/": () => byId("search").focus(),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("input, select");
  if (event.key === "Escape" || (event.key === "Enter" && event.target === byId("search"))) {
    event.preventDefault();
    if (isTyping) step(0);
    else byId("close").click();
    return;
  }
  if (isTyping || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
}

function followAddress() {
  if (!location.hash.includes("=")) return false;
  filters = new URLSearchParams(location.hash.slice(1));
  applyFilters();
  byId("rows").scrollIntoView();
  return true;
}

for (const name of OFFERED) {
  const values = [...new Set(data.facets[name]?.values.flatMap((value) => facetParts(name, value)))].filter(Boolean);
  if (!values.length || (values.length === 1 && ["study", "kind", "policy"].includes(name))) continue;
  const sorted = values.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const options = sorted.map((value) => element("option", { value }, value));
  const any = element("option", { value: "" }, `${name}: any`);
  const onchange = (event) => setFilter(name, event.target.value);
  selects[name] = element("select", { name, ariaLabel: name, onchange }, any, ...options);
  byId("filters").append(selects[name]);
}
byId("search").oninput = (event) => setFilter("q", event.target.value.trim());
byId("earlier").onclick = () => turn(-1);
byId("later").onclick = () => turn(1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => byId("panel").classList.remove("open");
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
// A link to the current filters fires no hashchange event, so the click is handled here.
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if ((link?.getAttribute("href") ?? link?.getAttribute("xlink:href")) === location.hash) followAddress();
});
if (!followAddress()) applyFilters();
