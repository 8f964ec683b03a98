// The latest decisions, and undoing them.

import { button, byId, element, fill, kbd, note, rowsOf, sheet, userText } from "./dom.js";
import { answerText, app, save, say } from "./server.js";

function told({ label, rows, labelled }) {
  if (rows === 1 || !labelled) return answerText(label);
  return `${answerText(label)}, for ${labelled} of ${rowsOf(rows)}`;
}

export async function undo(decision) {
  if (!decision) return say("There is nothing to undo.", "doubt");
  const reply = await save("undo", { decision: decision.name });
  if (!reply) return;
  app.afterUndo(decision, reply.state);
  say(`Undone: ${told(decision)}`);
}

// Redraw only when the history changes, because replacing elements loses the keyboard focus.
function whenChanged(show) {
  let shown;
  return () => {
    const now = JSON.stringify(app.state.history);
    if (now !== shown) show(app.state.history);
    shown = now;
  };
}

export const showLast = whenChanged(([last]) => {
  byId("last").hidden = !last;
  if (!last) return;
  const text = element("span", {}, "Last: ", element("b", {}, userText(told(last))), " · ", userText(last.text));
  fill(byId("last"), text, button(["Undo ", kbd("Ctrl+Z")], () => undo(last)));
});

export function historyView(root) {
  const item = (decision) => {
    const text = [element("b", {}, userText(told(decision))), element("br", {}), userText(decision.text)];
    const change = () => (location.hash = `row?${new URLSearchParams({ id: decision.id, back: "history" })}`);
    const actions = [decision.rows === 1 && decision.id && button("Change", change), button("Undo", () => undo(decision))];
    return element("li", {}, element("div", {}, element("span", { className: "grows" }, text), actions));
  };
  const onState = whenChanged((history) => {
    const about = history.length ? "An undo restores the label that a row had before." : "You have labelled no row here yet.";
    fill(root, sheet(element("h1", {}, "Recent decisions"), note(about), element("ol", { className: "list" }, history.map(item))));
  });
  return { onState };
}
