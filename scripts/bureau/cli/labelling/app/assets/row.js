// The views that show a single row, with the question and the answer form beside it.

import { choicesOf, KEY_MS } from "./choices.js";
import { button, element, fill, isTyping, kbd, line, note, sheet, userText } from "./dom.js";
import { fieldsOf } from "./fields.js";
import { summaryOf } from "./finish.js";
import { guard } from "./guard.js";
import { pagesOf } from "./pages.js";
import { answerText, app, ask, refresh, save, say } from "./server.js";

const LONG_CHARACTERS = 400;
let ignoredAt = -Infinity; // When a digit last came too soon.

const labelsText = (card) => card.labels.map((each) => `${answerText(each.label)} (${each.source})`).join(" and ");

function questionOf({ question, conditions, fields, isMulti }) {
  if (conditions.length) {
    const list = element("ul", {}, conditions.map((each) => element("li", {}, "It ", userText(each))));
    return [element("h2", {}, "Is this row relevant?"), list];
  }
  const usual = fields.length ? "Fill in the fields" : isMulti ? "Which labels fit?" : "Which label fits?";
  return [element("h2", {}, userText(question || usual))];
}

// Show a row in `root` and return its key handler. Once the user's decision is saved, call `onDone`
// with the new state.
function showCard(root, card, onDone, onBack) {
  const panel = element("section", { id: "answer", ariaLabel: "Your answer" });
  const isReady = guard(panel);

  async function decide(answer, version = card.version) {
    if (!isReady()) return null;
    const reply = await save("decide", { id: card.id, batch: card.batch, version, ...answer });
    if (reply?.conflict) {
      const theirs = reply.conflict;
      const keep = () => refresh({ wantsRow: true }).then((state) => ((app.isUnsaved = false), say(""), onDone(state)));
      const now = theirs.labels.length ? `It now has: ${labelsText(theirs)}.` : "It now has no label.";
      const actions = [["Keep that", keep], ["Save mine instead", () => decide(answer, theirs.version)]];
      say(`Not saved: this row was changed in another tab, or by another person. ${now}`, "doubt", ...actions);
    }
    if (reply?.state) onDone(reply.state);
    return reply;
  }

  const text = element("div", { id: "text", dir: "auto", tabIndex: 0, ariaLabel: "The row's text" }, card.text);
  text.className = card.text.length > LONG_CHARACTERS ? "long" : "";
  const form = (app.state.job.fields.length ? fieldsOf : choicesOf)(card, decide, text);
  const skip = () => card.maySkip && decide({});
  const about = [`Row ${card.number}`, card.name].filter(Boolean).join(" · ");
  const earlier = card.labels.length > 0 && element("p", { id: "earlier" }, "It has: ", userText(labelsText(card)));
  const actions = [...form.actions, card.maySkip && button(["Skip ", kbd("Alt+S")], skip), onBack && button("Back", onBack)];
  fill(panel, questionOf(app.state.job), earlier, form.elements, line(actions));
  const screening = onBack ? [] : app.state.progress.screening.map((each) => note(each));
  screening.forEach((each) => each.classList.add("wide-only"));
  const reading = element("section", { ariaLabel: "The row" }, note(userText(about), card.why && ` · ${card.why}`), card.isDocument && pagesOf(card, text), text, screening);
  fill(root, element("div", { className: "row" }, reading, panel));
  if (root.isConnected) text.focus({ preventScroll: true });

  // If only the first digit of a shortcut were ignored, the second would begin another shortcut.
  function takesDigit() {
    const hasLongKeys = app.state.job.labels.some((each) => each.key.length > 1);
    const isRestOfKey = hasLongKeys && performance.now() - ignoredAt < KEY_MS;
    if (isReady() && !app.isSaving && !isRestOfKey) return true;
    ignoredAt = performance.now();
    if (hasLongKeys) say("That key came too soon after the last row. Wait a moment, and type it again.", "doubt");
    return false;
  }

  return (event) => {
    if (/^\d$/.test(event.key) && !isTyping(event) && !takesDigit()) return event.preventDefault();
    if (!event.altKey || event.ctrlKey || event.code !== "KeyS") return form.onKey(event);
    event.preventDefault();
    if (!event.repeat) skip();
  };
}

export function queueView(root) {
  let onKey = null; // The key handler of the displayed row, if there is one.
  let shown = "";

  function show(state) {
    onKey = state.next && showCard(root, state.next, show);
    const now = onKey ? "" : JSON.stringify(state.isOver && [state.progress, state.isWritten]);
    if (!onKey && now !== shown) {
      const waiting = [element("h1", {}, "Learning from your labels…"), note("The next row comes by itself.")];
      fill(root, state.isOver ? summaryOf(state) : sheet(waiting));
    }
    shown = now;
  }

  let isFresh = false; // An older state may point to a row that is already labelled.
  refresh({ wantsRow: true }).then((state) => ((isFresh = true), state.error || show(state)));
  return {
    onKey: (event) => onKey?.(event),
    onState: () => isFresh && !onKey && !app.isSaving && show(app.state),
    wantsRow: () => !onKey,
    afterUndo: (_, state) => show(state),
  };
}

// Show a row that was opened from a list, and return to that list afterwards.
export function rowView(root, parameters) {
  let onKey = null;
  const back = () => (location.hash = parameters.get("back") ?? "browse");
  const load = async () => {
    const card = await ask("row", { id: parameters.get("id") });
    onKey = card && showCard(root, card, back, back);
  };
  load();
  return { onKey: (event) => onKey?.(event), afterUndo: load };
}
