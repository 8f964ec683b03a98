// The view for finding a row to inspect or correct. Its filters are stored in the URL.

import { button, counted, element, fill, line, note, rowsOf, select, sheet, tag, userText } from "./dom.js";
import { answerText, app, ask } from "./server.js";

const STATUSES = [
  ["", "All rows"],
  ["skipped", "Skipped"],
  ["disagreements", "Disagreements"],
  ["given", "Labelled"],
  ["review", "For review"],
  ["likely", "Likely"],
  ["accepted", "Accepted"],
];
const TAGS = { given: "labelled", review: "for review", conflict: "labels conflict", disputed: "the classifier disagrees" };

export function browseView(root, filters) {
  const found = element("div", {});
  let asked = 0;

  function item(row) {
    const href = `#row?${new URLSearchParams({ id: row.id, back: `browse?${filters}` })}`;
    const answer = row.answer !== null && element("b", {}, userText(answerText(row.answer)));
    const number = element("span", { className: "note" }, userText([`Row ${row.number}`, row.name].filter(Boolean).join(" · ")));
    const about = element("span", { className: "about" }, number, answer, tag(row.status, TAGS[row.status]));
    return element("li", {}, element("a", { href }, element("span", { className: "grows" }, about, userText(row.text))));
  }

  async function load() {
    const [number, start] = [++asked, Number(filters.get("start"))];
    const page = await ask("find", { ...Object.fromEntries(filters), start });
    if (!page || number !== asked) return;
    const end = start + page.rows.length;
    const turn = (caption, by, disabled) => button(caption, () => set("start", start + by * page.pageRows), { disabled });
    const range = page.count > page.pageRows ? `${counted(start + 1)} to ${counted(end)} of ` : "";
    const pages = range && line(turn("Previous", -1, !start), turn("Next", 1, end >= page.count));
    const count = Object.assign(note(range, rowsOf(page.count)), { id: "found", role: "status" });
    fill(found, count, element("ol", { className: "list" }, page.rows.map(item)), pages);
    root.parentElement?.scrollTo(0, 0);
  }

  function set(name, value) {
    filters.delete("start");
    filters.set(name, value);
    history.replaceState(null, "", `#browse?${filters}`);
    load();
  }

  const picker = (name, caption, options) => select(caption, options, filters.get(name) ?? "", (value) => set(name, value));
  const labels = app.state.job.labels.map(({ name, caption }) => [name, caption]);
  const search = element("input", { type: "search", className: "grows", placeholder: "Search the texts", ariaLabel: "Search", value: filters.get("query") ?? "" });
  search.oninput = () => set("query", search.value);
  const controls = line(search, picker("status", "Status", STATUSES), labels.length > 0 && picker("label", "Label", [["", "Any label"], ...labels]));
  fill(root, sheet(controls, app.state.isBlind && note("Suggestions are hidden while an audit is under way."), found));
  load();
  return { afterUndo: load };
}
