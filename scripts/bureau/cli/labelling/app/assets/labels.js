// The view for renaming, merging, describing and dropping labels, and for adding suggested ones.

import { button, element, fill, kbd, line, note, rowsOf, select, sheet, userText } from "./dom.js";
import { app, ask, save, say } from "./server.js";

function entry(caption, value, action, onSave) {
  const input = element("input", { className: "grows", ariaLabel: caption, placeholder: caption, defaultValue: value });
  input.onkeydown = (event) => {
    if (event.key === "Enter") onSave(input.value);
    return event.key !== "Enter";
  };
  return line(input, button(action, () => onSave(input.value)));
}

// Return the form that edits one label of `all`. With `asksFirst`, merging and dropping need
// confirmation.
export function formOf({ name, description }, all, edit, { actions = [], asksFirst = true } = {}) {
  const others = all.map((each) => each.name).filter((each) => each !== name);
  const into = select("Merge into", [["", "Merge into…"], ...others.map((each) => [each, each])], "", () => {});
  const confirmed = (question, caption, action) =>
    asksFirst ? say(question, "doubt", [caption, action], ["Cancel", () => say("")]) : action();

  function rename(value) {
    const same = others.find((each) => each.toLowerCase() === value.trim().toLowerCase());
    if (!same) return edit("rename", name, value);
    confirmed(`Merge “${name}” into “${same}”? This cannot be undone.`, "Merge them", () => edit("rename", name, same));
  }

  const question = `Drop “${name}”? Its rows need another label, and a promise needs a new audit.`;
  const dropping = button("Drop", () => confirmed(question, "Drop it", () => edit("drop", name)));
  return element(
    "form",
    {},
    entry("Name", name, "Rename", rename),
    entry("Description", description, "Describe", (value) => edit("describe", name, value)),
    line(into, button("Merge", () => into.value && rename(into.value)), actions, dropping),
  );
}

export function labelsView(root) {
  const proposals = element("div", { id: "proposals" });

  async function edit(kind, label, value) {
    if (app.isSaving) return;
    const saving = save("edit", { edit: kind, label, value });
    say("Running the job on the changed labels…", "doubt");
    if (await saving) show();
  }

  function item(label) {
    const href = `#browse?${new URLSearchParams({ label: label.name, status: "given" })}`;
    const rows = element("a", { className: "note", href }, `${rowsOf(label.rows)} labelled`);
    const about = element("span", { className: "about" }, element("b", {}, userText(label.name)), rows);
    const toggle = () => (made.querySelector("form") ? made.lastChild.remove() : made.append(formOf(label, app.state.job.labels, edit)));
    const text = element("span", { className: "grows" }, about, userText(label.description));
    const made = element("li", {}, element("div", {}, kbd(label.key), text, button("Edit", toggle, { ariaLabel: `Edit ${label.name}` })));
    return made;
  }

  function droppedItem(name) {
    const text = element("span", { className: "grows note" }, userText(name), " was dropped");
    return element("li", {}, element("div", {}, text, button("Restore", () => edit("rename", name, name))));
  }

  function proposal({ name, count, rows }) {
    const boxes = rows.map(() => element("input", { type: "checkbox", checked: true }));
    const items = rows.map((row, n) => element("li", {}, element("label", {}, boxes[n], element("span", { className: "grows", dir: "auto" }, row.text))));
    const add = async (added) => {
      const ticked = rows.filter((_, n) => boxes[n].checked).map(({ id, version }) => ({ id, version, isTicked: true }));
      if (!ticked.length) return say("Tick the rows that have the new label.", "doubt");
      const reply = await save("confirm", { added, rows: ticked });
      if (reply) show();
      if (reply?.state) say(`Labelled ${rowsOf(ticked.length)} as “${added}”.`);
      if (reply?.conflict) say("Not saved: one of those rows was changed in another tab, or by another person.", "doubt");
    };
    return element("section", {}, element("h2", {}, `${rowsOf(count)} like these`), element("ul", { className: "list" }, items), entry("New label", name, "Add it to the ticked rows", add));
  }

  async function propose() {
    fill(proposals, note("Looking…"));
    const groups = (await ask("propose", {}))?.groups;
    fill(proposals, groups && (groups.length ? groups.map(proposal) : note("Too few rows fit no label to suggest a new one.")));
  }

  function show() {
    const { labels, dropped } = app.state.job;
    const about = note("Labelled rows follow a new name, and a promise stands. To add a label, type its name on a row.");
    const list = element("ul", { className: "list" }, labels.map(item), dropped.map(droppedItem));
    fill(proposals, line(button("Suggest labels for the rows that fit none", propose)));
    fill(root, sheet(element("h1", {}, "Labels"), about, proposals, list));
  }

  show();
  return { afterUndo: show };
}
