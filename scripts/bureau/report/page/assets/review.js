// Labelling a row. Equal texts share one label. saving.js or serving.js keeps them.

const review = data.review;
const corrections = new Map(); // By task: the row, and its label.
const made = []; // The rows corrected on this page, the latest last.
const MOST_CHOICES = 9;
const [JOINER, NO_LABEL] = ["; ", "-"]; // Where a row has any number of labels.
let choices = []; // What each digit key does.
let isBusy = false; // A label is being stored.

const taskAt = (row) => review?.open[row]?.[0];
const correctionAt = (row) => corrections.get(taskAt(row))?.label;
const labelsIn = (text) =>
  review.isMulti ? text.split(";").map((each) => each.trim()).filter((each) => each && each !== NO_LABEL) : [text];
const joined = (labels) => [...new Set(labels)].join(JOINER) || NO_LABEL;
const fieldsOf = () => Object.entries(review.fields);

function labelText(label) {
  if (typeof label === "string") return label;
  return fieldsOf().map(([name]) => `${name}: ${fieldText(label[name]) || "(none)"}`).join("; ");
}

// A number is saved as one, so that it reads the same in any locale.
function typed(label) {
  if (typeof label === "string") return label;
  const value = (text, type) => ((text ?? "") === "" ? null : NUMERIC.includes(type) ? Number(text) : text);
  const field = (name, type) => (isList(name) ? valuesIn(label[name]).map((each) => value(each, type)) : value(label[name], type));
  return Object.fromEntries(fieldsOf().map(([name, type]) => [name, field(name, type)]));
}

async function change(row, correction, then) {
  if (isBusy) return;
  isBusy = true;
  if (await store(row, correction)) await then();
  await rendering;
  isBusy = false;
}

function mark(row, label) {
  const correction = { row: Number(data.name[row]), text: valueAt(data.text, row), label };
  return change(row, correction, () => (made.push(row), moveOn()));
}

function correct(row, label) {
  if (taskAt(row) && label !== null && label !== undefined) return mark(row, typed(label));
}

function skip(row) {
  if (taskAt(row) && review.isServed) return mark(row, undefined);
}

// Labelling a row moves on to the next, so on a row with no label the latest is meant.
function undo(shownRow) {
  recall();
  const row = [shownRow, ...made.toReversed()].find((each) => corrections.has(taskAt(each)));
  if (row === undefined) return;
  return change(row, null, () => (shown.includes(row) ? choose(shown.indexOf(row)) : showUndone(row)));
}

function addOption(value) {
  if (!review.options.includes(value)) review.options.push(value);
  byId("labels").append(element("option", { value }));
}

// The label that was typed, or the only one that holds what was typed. +NAME adds one.
function meant(text) {
  const added = text.trim().match(/^\+\s*(.+)/)?.[1];
  if (added && review.takesNewLabels && !review.options.includes(text.trim())) return added;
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
  const names = isFew ? review.options : (ranked?.[2] ?? []).map(([name]) => name).slice(0, MOST_CHOICES);
  const input = element("input", { placeholder: "e: type a label", ariaLabel: "Label" });
  input.setAttribute("list", "labels");
  input.oninput = () => input.setCustomValidity("");
  const read = () => {
    const labels = labelsIn(input.value).map(meant);
    const isRead = input.value.trim() && labels.every(Boolean);
    const hint = review.isMulti ? `Write labels joined by ";", or ${NO_LABEL} for none.` : "That is not one label.";
    input.setCustomValidity(isRead ? "" : hint);
    input.reportValidity();
    return isRead ? joined(labels) : undefined;
  };
  choices = names.map((name) => () => (review.isMulti ? toggle(input, name) : correct(row, name)));
  const buttons = names.map((name, n) => button(`${n + 1}`, name, choices[n]));
  if (review.isMulti) {
    input.defaultValue = correctionAt(row) ?? review.open[row][1] ?? "";
    const show = () => buttons.forEach((each, n) => (each.ariaPressed = labelsIn(input.value).includes(names[n])));
    input.addEventListener("input", show);
    show();
  }
  const none = review.isMulti ? [button("", "None", () => correct(row, NO_LABEL))] : [];
  return [[...buttons, ...none, element("label", { className: review.isMulti ? "wide" : "" }, input)], read];
}

// Nothing is stored until the row is kept or set.
function toggle(input, name) {
  const labels = labelsIn(input.value);
  input.value = joined(labels.includes(name) ? labels.filter((each) => each !== name) : [...labels, name]);
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function reviewElements(row, story) {
  choices = [];
  if (!taskAt(row)) return [];
  const [controls, read] = fieldsOf().length ? fieldControls(row) : labelControls(row, story);
  const onclick = (event) => !isSecondClick(event);
  const form = element("form", {}, ...controls, element("button", { onclick }, "Set"));
  if (review.open[row][1] !== null) form.append(button("a", "Keep", () => keep(row)));
  if (review.isServed) form.append(button("x", "Skip", () => skip(row)));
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
  if (form && (fieldsOf().length || review.isMulti || form.querySelector("input").value.trim())) return form.requestSubmit();
  return correct(row, correctionAt(row) ?? review?.open[row]?.[1]);
}

if (review) {
  document.body.append(element("datalist", { id: "labels" }));
  review.options.forEach(addOption);
}
