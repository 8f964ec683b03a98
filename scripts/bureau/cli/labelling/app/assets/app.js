// Routing between the page's views by URL fragment, and the keyboard shortcuts that they share.

import { browseView } from "./browse.js";
import { bulkView } from "./bulk.js";
import { byId, element, fill, isTyping } from "./dom.js";
import { finishView } from "./finish.js";
import { showHeader } from "./header.js";
import { historyView, showLast, undo } from "./history.js";
import { labelsView } from "./labels.js";
import { editProposal } from "./proposal.js";
import { queueView, rowView } from "./row.js";
import { app, refresh, say } from "./server.js";

const POLL_MS = 1000;
const WAITING_POLL_MS = 150;
// Each entry has a view's name, caption and factory, and optionally a test of whether the job
// offers it. A factory takes a root element and the URL parameters, and may return `onKey`,
// `onState`, `afterUndo` and `wantsRow`.
const VIEWS = [
  ["label", "Label", queueView],
  ["bulk", "In bulk", bulkView, (job) => !job.fields.length],
  ["browse", "All rows", browseView],
  ["labels", "Labels", labelsView, (job) => job.hasNamedLabels],
  ["history", "History", historyView],
  ["finish", "Finish", finishView],
  ["row", "", rowView],
];
let view = {};

function route() {
  const [wanted, query] = location.hash.slice(1).split("?");
  const offered = VIEWS.filter(([, , , applies]) => applies?.(app.state.job) ?? true);
  const [name, , make] = offered.find(([each]) => each === wanted) ?? offered[0];
  const link = ([each, caption]) =>
    caption && element("a", { href: `#${each}`, ariaCurrent: each === name ? "page" : null }, caption);
  fill(byId("views"), offered.map(link));
  // Each view gets a new element, so a reply that arrives after the user has left is not shown.
  const root = element("div", {});
  root.style.display = "contents";
  fill(byId("main"), root);
  byId("main").focus();
  byId("main").scrollTop = 0;
  app.isUnsaved = false;
  say("");
  view = make(root, new URLSearchParams(query)) ?? {};
  app.onState();
}

app.onState = () => {
  if (!app.state?.job) return;
  showHeader();
  showLast();
  view.onState?.();
};
app.afterUndo = (decision, state) => view.afterUndo?.(decision, state);

// While the user edits an input, Ctrl+Z must undo that edit and not the previous row's label.
function isEditing(event) {
  const inputs = [...byId("main").querySelectorAll("input:not([type=checkbox], [type=search])")];
  return (isTyping(event) && event.target.dataset.wasEdited) || inputs.some((each) => each.value !== each.defaultValue);
}

function onKey(event) {
  if (event.isComposing) return;
  const isUndo = event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && !isEditing(event)) {
    event.preventDefault();
    if (!event.repeat) undo(app.state.history[0]);
  } else if (event.repeat && (event.key === "Enter" || !isTyping(event)) && !/^(Arrow|Page|Tab)/.test(event.key)) {
    event.preventDefault(); // A held key would label rows that nobody has seen.
  } else {
    view.onKey?.(event);
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function untilServed() {
  for (;;) {
    const { error } = await refresh({ retries: true });
    if (error || app.state) say(error ?? "", "bad");
    if (app.state) return;
    await pause(error ? POLL_MS : WAITING_POLL_MS);
  }
}

await untilServed();
while (app.state.proposal) await editProposal().then(untilServed);
document.title = `${app.state.job.file} · Bureau`;
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
addEventListener("input", (event) => (event.target.dataset.wasEdited = "yes"));
route();
for (let idle = 0; ; idle += WAITING_POLL_MS) {
  await pause(WAITING_POLL_MS);
  if (idle >= POLL_MS || (view.wantsRow?.() && !app.state.isOver && !app.isStopped)) {
    await refresh({ wantsRow: Boolean(view.wantsRow?.()) });
    idle = 0;
  }
}
