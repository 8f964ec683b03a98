// Correcting the rows for review, and saving the corrections. Equal texts share one.

const review = data.review;
const corrections = new Map(); // By task: the row, and its label.
const made = []; // The rows corrected on this page, the latest last.
const MOST_CHOICES = 9;
let choices = []; // The labels that the digit keys stand for.
let isSaved = true;
let isStored = true; // Whether the browser holds all of them.

const taskAt = (row) => review?.open[row]?.[0];
const correctionAt = (row) => corrections.get(taskAt(row))?.label;
const fieldsOf = () => Object.entries(review.fields);

function labelText(label) {
  if (typeof label === "string") return label;
  return fieldsOf().map(([name]) => `${name}: ${label[name] ?? "(none)"}`).join("; ");
}

// A number is saved as one, so that it reads the same in any locale.
function typed(label) {
  if (typeof label === "string") return label;
  const value = (text, type) => ((text ?? "") === "" ? null : NUMERIC.includes(type) ? Number(text) : text);
  return Object.fromEntries(fieldsOf().map(([name, type]) => [name, value(label[name], type)]));
}

function isApplied(task, label) {
  const earlier = review.earlier[task];
  return earlier !== undefined && JSON.stringify(typed(earlier)) === JSON.stringify(label);
}

// Another tab may have changed them, so they are read again before each change.
function recall() {
  try {
    const stored = JSON.parse(localStorage.getItem(review.storage) ?? "[]");
    if (!isStored) return;
    corrections.clear();
    for (const [task, each] of stored) if (!isApplied(task, each.label)) corrections.set(task, each);
  } catch {
    // A browser may keep nothing for a local file. Leaving the page then asks first.
  }
}

function showCount() {
  byId("save").disabled = !corrections.size;
  byId("saved").textContent = `${counted(corrections.size)} corrected`;
}

function remember() {
  try {
    localStorage.setItem(review.storage, JSON.stringify([...corrections]));
  } catch {
    isStored = false;
  }
  isSaved = !corrections.size;
  showCount();
}

function correct(row, label) {
  if (!taskAt(row) || label === null || label === undefined) return;
  const text = valueAt(data.text, row);
  recall();
  corrections.set(taskAt(row), { row: Number(data.name[row]), text, label: typed(label) });
  made.push(row);
  remember();
  step(1);
}

// Correcting a row moves on to the next, so on a row with no correction the latest is meant.
function undo(shownRow) {
  recall();
  const row = [shownRow, ...made.toReversed()].find((each) => correctionAt(each) !== undefined);
  if (row === undefined) return;
  corrections.delete(taskAt(row));
  remember();
  choose(shown.includes(row) ? shown.indexOf(row) : chosen);
}

function save() {
  recall();
  if (!corrections.size) return;
  const earlier = Object.entries(review.earlier).map(([task, label]) => [task, { label: typed(label) }]);
  const lines = [...new Map([...earlier, ...corrections])].map(
    ([task, each]) => `${JSON.stringify({ bureau_id: task, ...each, format: review.format })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  // A browser renames a download whose name is taken, and does not tell the page.
  const time = new Date().toLocaleString("sv").replace(/[-:]/g, "").replace(" ", "-");
  const name = `${review.stem}.${time}.corrections.jsonl`;
  element("a", { href, download: name }).click();
  isSaved = true;
  const command = element("code", {}, `${review.command} FILE`);
  byId("saved").replaceChildren(`Saved ${counted(lines.length)} as ${name}. Next: `, command);
}

// The label that was typed, or the only one that holds what was typed.
function meant(text) {
  const words = (label) => folded(label).replace(/[\s_-]+/g, " ").trim();
  const wanted = words(text);
  const alike = review.options.filter((each) => words(each) === wanted);
  const exact = alike.length === 1 ? alike[0] : alike.find((each) => each === text.trim());
  const near = review.options.filter((each) => words(each).includes(wanted));
  if (!wanted) return undefined;
  if (exact || near.length === 1) return exact ?? near[0];
  return review.takesNewLabels && !near.length && confirm(`Add the label "${text.trim()}"?`)
    ? text.trim()
    : undefined;
}

// The second click of a double one would land on the next row.
const isSecondClick = (event) => event.detail > 1;

function button(key, text, action) {
  const onclick = (event) => isSecondClick(event) || action();
  return element("button", { type: "button", onclick }, key && element("kbd", {}, key), ` ${text}`);
}

function labelControls(row, story) {
  const ranked = (story ?? [])
    .flatMap(([, , blocks]) => blocks)
    .findLast(([form, , shares]) => form === "shares" && review.options.includes(shares[0][0]));
  const isFew = review.options.length <= MOST_CHOICES;
  choices = isFew ? review.options : (ranked?.[2] ?? []).map(([name]) => name).slice(0, MOST_CHOICES);
  const input = element("input", { placeholder: "e: type a label", ariaLabel: "Label" });
  input.setAttribute("list", "labels");
  input.oninput = () => input.setCustomValidity("");
  const read = () => {
    const label = meant(input.value);
    input.setCustomValidity(label ? "" : "That is not one label.");
    input.reportValidity();
    return label;
  };
  const buttons = choices.map((name, n) => button(`${n + 1}`, name, () => correct(row, name)));
  return [[...buttons, element("label", {}, input)], read];
}

function reviewElements(row, story) {
  choices = [];
  if (!taskAt(row)) return [];
  const [controls, read] = fieldsOf().length ? fieldControls(row) : labelControls(row, story);
  const onclick = (event) => !isSecondClick(event);
  const form = element("form", {}, ...controls, element("button", { onclick }, "Set"));
  if (review.open[row][1] !== null) form.append(button("a", "Keep", () => keep(row)));
  if (correctionAt(row) !== undefined || made.length) form.append(button("u", "Undo", () => undo(row)));
  form.oninput = () => (form.dataset.typed = "yes");
  form.onsubmit = (event) => {
    event.preventDefault();
    correct(row, read());
  };
  return [form, ...(fieldsOf().length ? evidenceElements(story) : [])];
}

// What is on show is kept: what was typed, else the correction, else the model's answer.
function keep(row) {
  const form = byId("correcting").querySelector("form[data-typed]");
  if (form && (fieldsOf().length || form.querySelector("input").value.trim())) form.requestSubmit();
  else correct(row, correctionAt(row) ?? review?.open[row]?.[1]);
}

if (byId("save")) {
  const options = review.options.map((value) => element("option", { value }));
  document.body.append(element("datalist", { id: "labels" }, ...options));
  byId("save").onclick = save;
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
  addEventListener("storage", (event) => {
    if (event.key !== review.storage) return;
    recall();
    showCount();
    showList();
  });
  recall();
  showCount();
}
