// How the labelling screen keeps labels: each is in the ledger before the next row is shown.

const isAsked = (row) => facetAt("batch", row) && !corrections.has(taskAt(row));
const recall = () => {};
const save = () => {};

// With no `correction`, the row's is taken back. One with no label skips the row.
async function store(row, correction) {
  const event = !correction ? "undo" : correction.label === undefined ? "skip" : "label";
  const names = typeof correction?.label === "string" ? labelsIn(correction.label) : [];
  const added = names.filter((name) => !review.options.includes(name));
  const label = added.length ? joined(names.map((name) => (added.includes(name) ? `+${name}` : name))) : correction?.label;
  const body = JSON.stringify({ event, id: taskAt(row), label });
  const reply = await fetch(location.pathname, { method: "POST", body }).catch(() => null);
  const cause = reply ? await reply.text() : "`bureau label` has stopped";
  byId("saved").textContent = reply?.ok ? "Saved" : `Not saved: ${cause}`;
  byId("saved").className = reply?.ok ? "note" : "verdict";
  if (!reply?.ok) return false;
  if (correction) corrections.set(taskAt(row), correction);
  else corrections.delete(taskAt(row));
  added.forEach(addOption);
  return true;
}

// Keys that were typed ahead must not land on the rows of the old page.
function nextBatch() {
  removeEventListener("keydown", onKey);
  history.replaceState(null, "", location.pathname);
  location.reload();
  return new Promise(() => {});
}

function moveOn() {
  if (filters.get("batch") !== "next") return step(1);
  const later = shown.findIndex((row, place) => place > chosen && isAsked(row));
  const place = later < 0 ? shown.findIndex(isAsked) : later;
  return place < 0 ? nextBatch() : choose(place);
}

function showUndone(row) {
  history.replaceState(null, "", `#q=${data.name[row]}`);
  followAddress();
  choose(shown.indexOf(row));
}

const rowOf = new Map(Object.entries(review.open).map(([row, [task]]) => [task, Number(row)]).reverse());
for (const [task, label] of review.labels) {
  corrections.set(task, { label: label ?? undefined });
  if (rowOf.has(task)) made.push(rowOf.get(task));
}
if (data.facets.batch && !location.hash.includes("=")) history.replaceState(null, "", "#batch=next");
if (review.isWaiting) setTimeout(nextBatch, 1500);
queueMicrotask(() => {
  if (filters.get("batch") !== "next") return;
  choose(0);
  scrollTo(0, 0);
});
