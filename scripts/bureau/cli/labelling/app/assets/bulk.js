// The bulk view lists rows with the same prediction. The user unticks the wrong ones and confirms
// the rest.

import { button, counted, element, fill, isPlain, isTyping, kbd, line, note, rowsOf, select, sheet, userText } from "./dom.js";
import { guard } from "./guard.js";
import { answerText, app, ask, save, say } from "./server.js";

const SCOPES = [["", "Likely rows, and those for review"], ["review", "Only rows for review"]];

export function bulkView(root) {
  let [wanted, scope, onKey, wasBlind] = ["", "", null, app.state.isBlind];

  function pickers(page) {
    const groups = page.groups.map(([label, rows]) => [label, `${answerText(label)} (${counted(rows)})`]);
    const label = select("Suggested label", [["", "The most confident page first"], ...groups], wanted, (value) => ((wanted = value), load()));
    return line(label, select("Rows", SCOPES, scope, (value) => ((scope = value), load())));
  }

  function show(page) {
    const boxes = page.rows.map(() => element("input", { type: "checkbox", checked: true, onchange: count }));
    const item = (row, number) =>
      element("li", {}, element("label", {}, boxes[number], kbd(`${(number + 1) % 10}`), element("span", { className: "grows", dir: "auto" }, row.text)));
    const confirming = button("", confirm, { className: "main" });
    const descriptions = app.state.job.labels.filter((each) => each.name === page.label && each.description);
    const panel = sheet(
      element("h1", {}, "Are these all “", userText(answerText(page.label)), "”?"),
      descriptions.map((each) => note(userText(each.description))),
      pickers(page),
      element("ol", { className: "list" }, page.rows.map(item)),
      element("div", { className: "line actions" }, confirming, element("span", { className: "note" }, "Untick the wrong ones. The Label view asks about them next.")),
    );
    const isReady = guard(panel);

    function count() {
      const ticked = boxes.filter((box) => box.checked).length;
      fill(confirming, ticked ? `Confirm ${rowsOf(ticked)} ` : "None of these fits ", kbd("Enter"));
    }

    async function confirm() {
      if (!isReady()) return;
      const rows = page.rows.map(({ id, version }, number) => ({ id, version, isTicked: boxes[number].checked }));
      const reply = await save("confirm", { label: page.label, rows });
      if (reply) await load();
      if (reply?.conflict) say(`Not saved: row ${reply.conflict.number} was changed in another tab, or by another person. This is the page as it is now.`, "doubt");
    }

    onKey = (event) => {
      if (!isPlain(event) || isTyping(event)) return;
      if (/^\d$/.test(event.key) && isReady()) boxes[(Number(event.key) + 9) % 10]?.click();
      if (event.key === "Enter" && !event.target.matches("button, a")) {
        // Enter scrolls first, so that the user cannot confirm rows without seeing them.
        const main = root.parentElement;
        const isAllSeen = panel.querySelector("li:last-child").getBoundingClientRect().bottom <= main.getBoundingClientRect().bottom + 1;
        if (isAllSeen) confirm();
        else main.scrollBy(0, 0.8 * main.clientHeight);
      }
    };
    count();
    panel.classList.add("bulk");
    fill(root, panel);
  }

  async function load() {
    onKey = null;
    if (app.state.isBlind) {
      const why = "An audit is under way, so suggestions are hidden. Label its rows one at a time, under Label.";
      return fill(root, sheet(element("h1", {}, "Not during an audit"), note(why)));
    }
    const page = await ask("bulk", { label: wanted, isForReview: Boolean(scope) });
    if (!page) return;
    if (page.label !== wanted) wanted = "";
    if (page.rows.length) show(page);
    else fill(root, sheet(element("h1", {}, "No suggestion is left to confirm"), pickers(page)));
    root.parentElement?.focus();
    root.parentElement?.scrollTo(0, 0);
  }

  function onState() {
    if (wasBlind !== app.state.isBlind && !onKey) load();
    wasBlind = app.state.isBlind;
  }

  load();
  return { onKey: (event) => onKey?.(event), afterUndo: load, onState };
}
