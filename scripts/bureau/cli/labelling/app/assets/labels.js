// Renaming, merging, describing and dropping labels.

import { button, element, fill, kbd, line, note, rowsOf, select, sheet, userText } from "./dom.js";
import { app, save, say } from "./server.js";

export function labelsView(root) {
  async function edit(kind, label, value) {
    if (app.isSaving) return;
    const saving = save("edit", { edit: kind, label, value });
    say("Running the job on the changed labels…", "doubt");
    if (await saving) show();
  }

  const confirmed = (question, caption, action) => say(question, "doubt", [caption, action], ["Cancel", () => say("")]);

  function rename(name, value) {
    const into = app.state.job.labels.find((each) => each.name !== name && each.name.toLowerCase() === value.trim().toLowerCase());
    if (!into) return edit("rename", name, value);
    confirmed(`Merge “${name}” into “${into.name}”? This cannot be undone.`, "Merge them", () => edit("rename", name, into.name));
  }

  function entry(caption, value, action, onSave) {
    const input = element("input", { className: "grows", ariaLabel: caption, placeholder: caption, defaultValue: value });
    input.onkeydown = (event) => {
      if (event.key === "Enter") onSave(input.value);
      return event.key !== "Enter";
    };
    return line(input, button(action, () => onSave(input.value)));
  }

  function formOf({ name, description }) {
    const others = app.state.job.labels.filter((each) => each.name !== name).map((each) => [each.name, each.name]);
    const into = select("Merge into", [["", "Merge into…"], ...others], "", () => {});
    const question = `Drop “${name}”? Its rows need another label, and a promise needs a new audit.`;
    return element(
      "form",
      {},
      entry("Name", name, "Rename", (value) => rename(name, value)),
      entry("Description", description, "Describe", (value) => edit("describe", name, value)),
      line(into, button("Merge", () => into.value && rename(name, into.value)), button("Drop", () => confirmed(question, "Drop it", () => edit("drop", name)))),
    );
  }

  function item(label) {
    const rows = element("a", { className: "note", href: `#browse?${new URLSearchParams({ label: label.name, status: "given" })}` }, `${rowsOf(label.rows)} labelled`);
    const about = element("span", { className: "about" }, element("b", {}, userText(label.name)), rows);
    const toggle = () => (made.querySelector("form") ? made.lastChild.remove() : made.append(formOf(label)));
    const text = element("span", { className: "grows" }, about, userText(label.description));
    const made = element("li", {}, element("div", {}, kbd(label.key), text, button("Edit", toggle, { ariaLabel: `Edit ${label.name}` })));
    return made;
  }

  function droppedItem(name) {
    const text = element("span", { className: "grows note" }, userText(name), " was dropped");
    return element("li", {}, element("div", {}, text, button("Restore", () => edit("rename", name, name))));
  }

  function show() {
    const { labels, dropped } = app.state.job;
    const about = note("Labelled rows follow a new name, and a promise stands. To add a label, type its name on a row.");
    fill(root, sheet(element("h1", {}, "Labels"), about, element("ul", { className: "list" }, labels.map(item), dropped.map(droppedItem))));
  }

  show();
}
