// The form for an extraction. Fields are filled by clicking in the document, pasting or typing.

import { button, element, fill, isPlain, isTyping, kbd, note, userText } from "./dom.js";
import { app, ask, say } from "./server.js";

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const MOST_LINES = 300;
const pathOf = (...parts) => parts.join("\x1f"); // The separator must match pointing.py.

// Dates are spelt out so that the user can notice a swapped day and month.
function spelt({ type }, value) {
  const day = (each) => (Number.isNaN(Date.parse(each)) ? each : DAY.format(new Date(each)));
  return type === "date" ? value.split("; ").map(day).join("; ") : value;
}

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const entryOf = ({ input, isExact }) => ({ text: input.value, isExact, isUnchanged: input.value === input.defaultValue });
const holds = (field, entries) => field.input.value.split("; ").includes(entries[field.column]?.text);

export function fieldsOf(card, decide, text) {
  const values = card.labels.findLast((each) => each.label !== null)?.label ?? card.answer ?? {};
  const [fields, marks] = [[], []]; // A table's cells are fields too.
  const parts = app.state.job.fields.map((spec) => (spec.columns.length ? tableOf(spec) : singleOf(spec)));
  let active = fields[0];

  function completions({ name, column, type }) {
    const lines = card.text.split("\n", MOST_LINES).map(oneLine).filter(Boolean);
    if (type === "text") return [...(Object.hasOwn(card.names, name) ? card.names[name] : []), ...lines];
    return card.pieces.filter(([, entries]) => Object.hasOwn(entries, column)).map(([printed]) => printed);
  }

  function titleOf({ name, description, list }) {
    const about = [description, list && "several, with ; between them"].filter(Boolean).join("; ");
    return [element("b", {}, userText(name)), about && element("span", { className: "note" }, " ", userText(about))];
  }

  function singleOf(spec) {
    const field = fieldOf({ ...spec, path: spec.name, column: spec.name }, values[spec.name], card.doubts[spec.name]);
    const id = `values-${fields.length}`;
    const options = [...new Set(completions(field))].map((value) => element("option", { value }));
    field.input.setAttribute("list", id);
    field.element.prepend(element("label", { htmlFor: field.input.id }, titleOf(spec)), element("datalist", { id }, options));
    return field.element;
  }

  function tableOf(spec) {
    const body = element("tbody", {});
    function addRow(row) {
      const number = body.children.length + 1;
      const cells = spec.columns.map((column) => {
        const about = { path: pathOf(spec.name, number, column.name), column: pathOf(spec.name, column.name), name: `${column.name} in row ${number}` };
        const cell = fieldOf({ ...column, ...about }, row[column.name]);
        cell.input.ariaLabel = about.name;
        return cell;
      });
      const clear = () => cells.forEach((cell) => put(cell, { text: "", isExact: true }, false));
      const clearing = button("×", clear, { ariaLabel: `Empty row ${number}` });
      body.append(element("tr", {}, cells.map((cell) => element("td", { className: cell.type }, cell.element)), element("td", { className: "clear" }, clearing)));
      return cells[0];
    }
    (values[spec.name] ?? [{}]).forEach(addRow);
    const head = element("tr", {}, spec.columns.map(({ name, type }) => element("th", { className: `note ${type}` }, userText(name))), element("th", { className: "clear" }));
    const doubt = !card.labels.length && card.doubts[spec.name] && element("p", { className: "note reading doubt" }, card.doubts[spec.name]);
    return element("div", { className: "table" }, titleOf(spec), doubt, element("table", {}, element("thead", {}, head), body), button("Add a row", () => addRow({}).input.focus()));
  }

  function fieldOf(spec, value, doubt) {
    const input = element("input", { id: `field-${fields.length}`, autocomplete: "off", defaultValue: value ?? "" });
    const field = { ...spec, input, isExact: true, reading: element("p", { className: "note reading", role: "status" }) };
    field.element = element("div", { className: "field" }, input, field.reading);
    fields.push(field);
    input.onfocus = () => {
      activate(field);
      marks.findLast(([, entries]) => holds(field, entries))?.[0].scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => ((field.isExact = false), tell(field, {}));
    input.onchange = () => check(field);
    tell(field, { value: input.value, query: card.labels.length ? "" : doubt });
    return field;
  }

  function tell(field, { value, error, query, readings = [] }) {
    const choices = readings.map((each) => button(spelt(field, each), () => put(field, { text: each, isExact: true })));
    const isWorthShowing = value && (field.type === "date" || value !== field.input.value.trim());
    fill(field.reading, error || query || (isWorthShowing && spelt(field, value)), choices);
    field.reading.classList.toggle("doubt", Boolean(error || query));
  }

  async function check(field) {
    const entry = entryOf(field);
    const readings = await ask("read", { id: card.id, fields: { [field.path]: entry } });
    if (readings && entry.text === field.input.value) tell(field, readings[field.path]);
    showMarks();
  }

  function put(field, { text, isExact }, adds = field.list) {
    const before = adds ? field.input.value.trim() : "";
    field.input.value = [before, text].filter(Boolean).join(field.list ? "; " : " ");
    field.isExact = isExact && (!before || field.isExact);
    activate(field);
    check(field);
  }

  function showMarks() {
    for (const [mark, entries] of marks) {
      mark.classList.toggle("offered", Object.hasOwn(entries, active.column));
      mark.classList.toggle("chosen", fields.some((field) => holds(field, entries)));
    }
  }

  function activate(field) {
    active = field;
    for (const each of fields) each.element.classList.toggle("active", each === field);
    showMarks();
  }

  function lineAt({ clientX, clientY }) {
    const caret = document.caretPositionFromPoint?.(clientX, clientY);
    if (!caret || !text.contains(caret.offsetNode)) return "";
    const before = new Range();
    before.setStart(text, 0);
    before.setEnd(caret.offsetNode, caret.offset);
    const place = before.toString().length;
    return oneLine(card.text.slice(card.text.lastIndexOf("\n", place - 1) + 1).split("\n", 1)[0]);
  }

  function takeSelection() {
    const selection = getSelection();
    const selected = text.contains(selection.anchorNode) && text.contains(selection.focusNode) && oneLine(selection.toString());
    if (selected) put(active, { text: selected, isExact: false });
    if (selected) selection.removeAllRanges();
    return selected;
  }

  function onPoint(event) {
    if (takeSelection()) return;
    const entries = marks.find(([mark]) => mark === event.target)?.[1] ?? {};
    const takers = fields.filter((field) => Object.hasOwn(entries, field.column));
    // A value that only one field could have goes there, whichever field is active.
    const taker = takers.includes(active) ? active : takers.length === 1 && takers[0];
    const isAddingLine = event.shiftKey && active.type === "text";
    if (taker && !isAddingLine) return put(taker, entries[taker.column]);
    const pointed = active.type === "text" && lineAt(event);
    if (pointed) put(active, { text: pointed, isExact: false }, event.shiftKey || active.list);
  }

  async function submit(insists = false, isEmpty = false) {
    if (!isEmpty && fields.every(({ input }) => !input.value.trim())) {
      return say("Every field is empty. Fill one in, or choose “None of the fields is there”.", "doubt");
    }
    const entries = fields.map((field) => [field.path, isEmpty ? { text: "", isExact: true } : entryOf(field)]);
    const readings = (await decide({ fields: Object.fromEntries(entries), insists }))?.readings;
    if (!readings) return;
    fields.forEach((field) => tell(field, readings[field.path]));
    const unread = fields.find(({ path }) => readings[path].error);
    const queries = fields.filter(({ path }) => readings[path].query).map(({ name, path }) => `${name}: ${readings[path].query}`);
    if (unread) say(`Not saved: ${unread.name}: ${readings[unread.path].error}`, "bad");
    else say(`Not saved: ${queries.join(" ")}`, "doubt", ["Save it anyway", () => submit(true)]);
    unread?.input.focus();
  }

  function onKey(event) {
    const place = fields.findIndex(({ input }) => input === event.target);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || place >= 0)) {
      event.preventDefault();
      if (!isPlain(event)) submit();
      else (fields[place + 1]?.input ?? saving).focus();
    } else if (event.key.length === 1 && event.key !== " " && isPlain(event) && !isTyping(event)) {
      active.input.focus(); // The typed character then goes into the active field.
    }
  }

  const piece = ([printed, entries]) => {
    if (!Object.keys(entries).length) return printed;
    marks.push([element("mark", {}, printed), entries]);
    return marks.at(-1)[0];
  };
  fill(text, card.pieces.map(piece));
  text.className = "document";
  text.onmousedown = (event) => !event.shiftKey; // With Shift, the browser would select from the last click.
  text.onmouseup = onPoint;
  activate(active);
  const hint = note("Click a marked value or a line, or select some words, to fill the blue field. Shift-click adds a line.");
  hint.classList.add("wide-only");
  const saving = button(["Save ", kbd("Ctrl+Enter")], submit, { className: "main" });
  // A selection made by touch fires no mouse event, so touch screens need a button.
  const selecting = matchMedia("(pointer: coarse)").matches && button("Use the selection", () => {}, { onpointerdown: takeSelection });
  const form = element("div", { className: "scrolls" }, parts, hint, button("None of the fields is there", () => submit(false, true)));
  return { elements: [form], actions: [saving, selecting], onKey };
}
