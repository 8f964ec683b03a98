// The header shows the stage, the progress, the result of stopping now, and the save status.

import { button, byId, counted, fill } from "./dom.js";
import { app, refresh, STOPPED } from "./server.js";

let shownTrouble = "";

function savedText({ isWritten }) {
  if (app.isUnsaved) return "Not saved";
  if (app.isStopped) return "Stopped";
  if (app.isSaving) return "Saving…";
  return isWritten ? "All saved" : "Labels saved";
}

// Screen readers announce every update, so the text is set only when it differs.
function set(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function showHeader() {
  const { progress, fault } = app.state;
  const left = progress.left ? `, about ${counted(Number(progress.left.toPrecision(2)))} to go` : "";
  set("stage", progress.stage);
  set("count", `${counted(progress.labelled)} labelled${left}`);
  const max = Math.max(1, progress.labelled + (progress.left ?? progress.rows));
  Object.assign(byId("bar"), { hidden: false, max, value: progress.labelled });
  set("stopping", `If you stop now: ${progress.stopping}.`);
  set("saved", savedText(app.state));
  byId("saved").className = app.isUnsaved || app.isStopped ? "bad" : "";
  const trouble = app.isStopped ? !app.isUnsaved && STOPPED : fault && `Your labels are saved, but the job failed: ${fault}`;
  if (trouble === shownTrouble) return;
  fill(byId("fault"), (shownTrouble = trouble), button("Try again", () => refresh({ retries: true })));
  byId("fault").hidden = !trouble;
}
