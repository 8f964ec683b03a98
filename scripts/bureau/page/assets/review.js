// Correcting the rows for review, and saving the corrections. Equal texts share one.

const review = data.review;
const corrections = new Map(); // By task: the row, and its label.
const FIELD_INPUTS = { money: "number", number: "number", date: "date" };
const MOST_CHOICES = 9;
let choices = []; // The labels that the digit keys stand for.
let isSaved = true;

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
  const value = (text, type) => (text && FIELD_INPUTS[type] === "number" ? Number(text) : text || null);
  return Object.fromEntries(fieldsOf().map(([name, type]) => [name, value(label[name], type)]));
}

function remember() {
  try {
    localStorage.setItem(review.storage, JSON.stringify([...corrections]));
  } catch {
    // A browser may keep nothing for a local file. Leaving the page then asks first.
  }
  isSaved = !corrections.size;
  byId("save").disabled = !corrections.size;
  byId("saved").textContent = `${counted(corrections.size)} corrected`;
}

function recall() {
  try {
    for (const [task, each] of JSON.parse(localStorage.getItem(review.storage) ?? "[]")) {
      corrections.set(task, each);
    }
  } catch {
    corrections.clear();
  }
  remember();
  isSaved = true;
}

function correct(row, label) {
  if (!taskAt(row) || label === null || label === undefined) return;
  const text = valueAt(data.text, row);
  corrections.set(taskAt(row), { row: Number(data.name[row]), text, label: typed(label) });
  remember();
  step(1);
}

function undo(row) {
  if (!corrections.delete(taskAt(row))) return;
  remember();
  step(0);
}

function save() {
  if (!corrections.size) return;
  const earlier = Object.entries(review.earlier).map(([task, label]) => [task, { label: typed(label) }]);
  const lines = [...new Map([...earlier, ...corrections])].map(
    ([task, each]) => `${JSON.stringify({ bureau_id: task, ...each, format: review.format })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: review.file }).click();
  isSaved = true;
  const command = element("code", {}, `${review.command} FILE`);
  byId("saved").replaceChildren(`Saved ${counted(lines.length)} as ${review.file}. Next: `, command);
}

// The label that was typed, or the only one that holds what was typed.
function meant(text) {
  const wanted = folded(text.trim());
  const exact = review.options.find((each) => folded(each) === wanted);
  const near = review.options.filter((each) => folded(each).includes(wanted));
  if (!wanted) return undefined;
  if (exact || near.length === 1) return exact ?? near[0];
  return review.takesNewLabels && !near.length && confirm(`Add the label "${text.trim()}"?`)
    ? text.trim()
    : undefined;
}

function button(key, text, onclick) {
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

function fieldControls(row) {
  const values = correctionAt(row) ?? review.open[row][1] ?? {};
  const inputs = fieldsOf().map(([name, type]) =>
    element("input", { type: FIELD_INPUTS[type] ?? "text", step: "any", value: values[name] ?? "" }),
  );
  const read = () => Object.fromEntries(fieldsOf().map(([name], n) => [name, inputs[n].value.trim()]));
  return [fieldsOf().map(([name], n) => element("label", {}, name, inputs[n])), read];
}

function reviewElements(row, story) {
  choices = [];
  if (!taskAt(row)) return [];
  const [controls, read] = fieldsOf().length ? fieldControls(row) : labelControls(row, story);
  const form = element("form", {}, ...controls, element("button", {}, "Set"));
  if (review.open[row][1] !== null) form.append(button("a", "Keep", () => keep(row)));
  if (correctionAt(row) !== undefined) form.append(button("u", "Undo", () => undo(row)));
  form.onsubmit = (event) => {
    event.preventDefault();
    correct(row, read());
  };
  return [form];
}

function keep(row) {
  correct(row, review?.open[row]?.[1]);
}

if (byId("save")) {
  const options = review.options.map((value) => element("option", { value }));
  document.body.append(element("datalist", { id: "labels" }, ...options));
  byId("save").onclick = save;
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
  recall();
}
