// An extraction's fields, which are filled by pointing at the document, by pasting or by typing.

import { button, element, fill, isPlain, isTyping, kbd, note, userText } from "./dom.js";
import { app, ask, say } from "./server.js";

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const MOST_LINES = 300;

// A date is spelt out, so that a swapped day and month can be seen.
function spelt({ type }, value) {
  const day = (each) => (Number.isNaN(Date.parse(each)) ? each : DAY.format(new Date(each)));
  return type === "date" ? value.split("; ").map(day).join("; ") : value;
}

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const holds = (field, entries) => field.input.value.split("; ").includes(entries[field.name]?.text);

export function fieldsOf(card, decide, text) {
  const values = card.labels.findLast((each) => each.label !== null)?.label ?? card.answer ?? {};
  const fields = app.state.job.fields.map(fieldOf);
  const marks = [];
  let active = fields[0];

  function completions({ name, type }) {
    const lines = card.text.split("\n", MOST_LINES).map(oneLine).filter(Boolean);
    if (type === "text") return [...card.names[name], ...lines];
    return card.pieces.filter(([, entries]) => Object.hasOwn(entries, name)).map(([printed]) => printed);
  }

  function fieldOf(spec, number) {
    const input = element("input", { id: `field-${number}`, autocomplete: "off", defaultValue: values[spec.name] ?? "" });
    const options = [...new Set(completions(spec))].map((value) => element("option", { value }));
    const field = { ...spec, input, isExact: true, reading: element("p", { className: "note reading", role: "status" }) };
    const about = [spec.description, spec.list && "several, with ; between them"].filter(Boolean).join("; ");
    const label = element("label", { htmlFor: input.id }, element("b", {}, userText(spec.name)), about && element("span", { className: "note" }, " ", userText(about)));
    field.element = element("div", { className: "field" }, label, input, element("datalist", { id: `values-${number}` }, options), field.reading);
    input.setAttribute("list", `values-${number}`);
    input.onfocus = () => {
      activate(field);
      marks.findLast(([, entries]) => holds(field, entries))?.[0].scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => ((field.isExact = false), tell(field, {}));
    input.onchange = () => check(field);
    tell(field, { value: input.value, query: card.labels.length ? "" : card.doubts[spec.name] });
    return field;
  }

  function tell(field, { value, error, query, readings = [] }) {
    const choices = readings.map((each) => button(spelt(field, each), () => put(field, { text: each, isExact: true })));
    const isWorthShowing = value && (field.type === "date" || value !== field.input.value.trim());
    fill(field.reading, error || query || (isWorthShowing && spelt(field, value)), choices);
    field.reading.classList.toggle("doubt", Boolean(error || query));
  }

  const entryOf = ({ input, isExact }) => ({ text: input.value, isExact });

  async function check(field) {
    const entry = entryOf(field);
    const readings = await ask("read", { id: card.id, fields: { [field.name]: entry } });
    if (readings && entry.text === field.input.value) tell(field, readings[field.name]);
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
      mark.classList.toggle("offered", Object.hasOwn(entries, active.name));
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
    const takers = fields.filter((field) => Object.hasOwn(entries, field.name));
    // A value that only one field could have goes there, whichever field is active.
    const taker = takers.includes(active) ? active : takers.length === 1 && takers[0];
    const isAddingLine = event.shiftKey && active.type === "text";
    if (taker && !isAddingLine) return put(taker, entries[taker.name]);
    const pointed = active.type === "text" && lineAt(event);
    if (pointed) put(active, { text: pointed, isExact: false }, event.shiftKey || active.list);
  }

  async function submit(insists = false, isEmpty = false) {
    if (!isEmpty && fields.every(({ input }) => !input.value.trim())) {
      return say("Every field is empty. Fill one in, or choose “None of the fields is there”.", "doubt");
    }
    const entries = fields.map((field) => [field.name, isEmpty ? { text: "", isExact: true } : entryOf(field)]);
    const readings = (await decide({ fields: Object.fromEntries(entries), insists }))?.readings;
    if (!readings) return;
    fields.forEach((field) => tell(field, readings[field.name]));
    const unread = fields.find(({ name }) => readings[name].error);
    const queries = fields.filter(({ name }) => readings[name].query).map(({ name }) => `${name}: ${readings[name].query}`);
    if (unread) say(`Not saved: ${unread.name}: ${readings[unread.name].error}`, "bad");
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
      active.input.focus(); // The character lands there.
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
  // A selection made by touch ends with no mouse event.
  const selecting = matchMedia("(pointer: coarse)").matches && button("Use the selection", () => {}, { onpointerdown: takeSelection });
  const form = element("div", { className: "scrolls" }, fields.map((field) => field.element), hint, button("None of the fields is there", () => submit(false, true)));
  return { elements: [form], actions: [saving, selecting], onKey };
}
