// The editor for proposed labels and their examples, shown before labelling starts.

import { button, byId, counted, element, fill, line, note, rowsOf, select, sheet, userText } from "./dom.js";
import { formOf } from "./labels.js";
import { app, refresh, save, say } from "./server.js";

const PROMISES = [
  ["0.9", "Promise that 90% of the rows are right"],
  ["0.95", "Promise that 95% of the rows are right"],
  ["0.8", "Promise that 80% of the rows are right"],
  ["", "No promise"],
];
const FIRST_EXAMPLES = 3;

// Resolves once the job has started.
export function editProposal() {
  const { promise, resolve } = Promise.withResolvers();
  const output = element("input", { id: "output", className: "grows", defaultValue: app.state.proposal.output });
  const claim = select("Promise", PROMISES, "0.9", () => {});

  async function edit(kind, label, value) {
    if (await save("revise", { edit: kind, label, value })) show();
    byId("main").focus({ preventScroll: true });
  }

  async function start() {
    const starting = save("start", { output: output.value, overall: claim.value });
    say("Answering every row with these labels. This takes a moment.", "doubt");
    if (!(await starting)) return;
    Object.assign(app, { state: null, isUnsaved: false });
    resolve();
  }

  function item(group) {
    const quotes = (texts) => element("ul", { className: "quotes" }, texts.map((text) => element("li", { dir: "auto" }, text)));
    const about = element("span", { className: "about" }, element("b", {}, userText(group.name)), element("span", { className: "note" }, `about ${rowsOf(group.rows)}`));
    const text = element("div", { className: "grows" }, about, userText(group.description), quotes(group.examples.slice(0, FIRST_EXAMPLES)));
    const toggle = () => {
      if (made.querySelector("form")) return made.lastChild.remove();
      const splitting = button("Split in two", () => edit("split", group.name), { disabled: !group.canSplit });
      const form = formOf(group, app.state.proposal.groups, edit, { actions: [splitting], asksFirst: false });
      form.prepend(quotes(group.examples.slice(FIRST_EXAMPLES)), note("Keywords: ", userText(group.keywords.join(", "))));
      made.append(form);
    };
    const made = element("li", {}, element("div", {}, text, button("Edit", toggle, { ariaLabel: `Edit ${group.name}` })));
    return made;
  }

  function show() {
    const { groups, rows, canUndo, hasClaims, file } = app.state.proposal;
    document.title = `${file} · Bureau`;
    fill(byId("stage"), "Proposed labels");
    fill(byId("count"), `${groups.length} for ${counted(rows)} rows`);
    fill(byId("stopping"), "Check each label against its examples. Then start labelling.");
    const starting = line(element("label", { htmlFor: "output" }, "Write the answers to"), output, !hasClaims && claim, button("Start labelling", start, { className: "main" }));
    const undoing = canUndo && button("Undo the last edit", () => edit("undo"));
    const { scrollTop } = byId("main");
    fill(byId("main"), sheet(starting, element("ul", { className: "list" }, groups.map(item))));
    byId("main").scrollTop = scrollTop;
    fill(byId("last"), element("span", {}, "Edits are saved in ", userText(file)), undoing);
    byId("last").hidden = false;
  }

  show();
  // The file may have been changed in an editor meanwhile.
  addEventListener("focus", async () => {
    const before = JSON.stringify(app.state?.proposal);
    if (before && !app.isSaving && JSON.stringify((await refresh()).proposal ?? app.state.proposal) !== before) show();
  });
  return promise;
}
