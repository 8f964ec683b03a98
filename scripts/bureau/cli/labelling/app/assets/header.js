// The stage, the progress, what stopping now would give, and whether everything is saved.

import { button, byId, counted, fill } from "./dom.js";
import { app, refresh } from "./server.js";

function savedText({ isWritten, isWriting }) {
  if (app.isUnsaved) return "Not saved";
  if (app.isStopped) return "Bureau has stopped";
  if (app.isSaving) return "Saving…";
  return isWritten ? "All saved" : isWriting ? "Saved; writing the output…" : "Saved; the output follows";
}

// A screen reader announces every change, so only a real one is made.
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
  if (byId("fault").dataset.cause === fault) return;
  const retry = button("Try again", () => refresh({ retries: true }));
  fill(byId("fault"), `Your labels are saved, but the job failed: ${fault}`, retry);
  byId("fault").hidden = !fault;
  byId("fault").dataset.cause = fault;
}
