// The last screen: what was achieved, and where the output is.

import { element, fill, note, sheet, userText } from "./dom.js";
import { app, refresh } from "./server.js";

export function summaryOf({ progress, job, isOver, isWritten }) {
  const paragraphs = (lines, className = "") => lines.map((each) => element("p", { className }, each));
  const path = (name) => element("code", {}, userText(name));
  const heading = isOver || progress.promise.length ? "You can stop." : "You can stop, but rows are left to label.";
  const others = [["Its counts and quotes: ", job.summary], ["Its report: ", job.report]].map(([what, name]) => name && element("p", {}, what, path(name)));
  const files = isWritten
    ? [element("p", { id: "written" }, "The output is written: ", path(job.output)), ...others]
    : [element("p", {}, "The output does not have your latest labels yet. It is being written to ", path(job.output))];
  return sheet(
    element("h1", {}, heading),
    paragraphs(progress.promise, "promise"),
    element("p", {}, `Of ${progress.rows.toLocaleString("en")} rows: ${progress.stopping}.`),
    paragraphs([...progress.caveats, ...progress.screening, ...(isOver ? [] : progress.forecast)]),
    files,
    note("Every label is saved. To end, press Ctrl-C where you started Bureau; the same command continues from here."),
  );
}

export function finishView(root) {
  let shown;
  function onState() {
    const { progress, isOver, isWritten, isWriting, fault } = app.state;
    const now = JSON.stringify([progress, isOver, isWritten, isWriting]);
    if (now === shown) return;
    shown = now;
    fill(root, summaryOf(app.state));
    if (!isWritten && !isWriting && !fault) refresh({ writes: true });
  }
  return { onState };
}
