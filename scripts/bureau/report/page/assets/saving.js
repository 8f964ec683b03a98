// How the report keeps corrections: in the browser, until they are saved as a file.

let isSaved = true;
let isStored = true; // Whether the browser holds all of them.

function isApplied(task, label) {
  const earlier = review.earlier[task];
  const key = (each) => JSON.stringify(typeof each === "string" ? labelsIn(each).toSorted() : each);
  return earlier !== undefined && key(typed(earlier)) === key(label);
}

// Another tab may have changed them, so they are read again before each change.
function recall() {
  try {
    const stored = JSON.parse(localStorage.getItem(review.storage) ?? "[]");
    if (!isStored) return;
    corrections.clear();
    for (const [task, each] of stored) if (!isApplied(task, each.label)) corrections.set(task, each);
  } catch {
    // A browser may keep nothing for a local file. Leaving the page then asks first.
  }
}

function showCount() {
  byId("save").disabled = !corrections.size;
  byId("saved").textContent = `${counted(corrections.size)} corrected`;
}

// With no `correction`, the row's is taken back.
function store(row, correction) {
  recall();
  const seen = review.given[taskAt(row)];
  if (correction) corrections.set(taskAt(row), seen === undefined ? correction : { ...correction, replaces: typed(seen) });
  else corrections.delete(taskAt(row));
  try {
    localStorage.setItem(review.storage, JSON.stringify([...corrections]));
  } catch {
    isStored = false;
  }
  isSaved = !corrections.size;
  showCount();
  return true;
}

const moveOn = () => step(1);
const showUndone = () => choose(chosen);

function save() {
  recall();
  if (!corrections.size) return;
  const earlier = Object.entries(review.earlier).map(([task, label]) => [task, { label: typed(label) }]);
  const lines = [...new Map([...earlier, ...corrections])].map(
    ([task, each]) => `${JSON.stringify({ bureau_id: task, ...each, format: review.format })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  // A browser renames a download whose name is taken, and does not tell the page.
  const time = new Date().toLocaleString("sv").replace(/[-:]/g, "").replace(" ", "-");
  const name = `${review.stem}.${time}.corrections.jsonl`;
  element("a", { href, download: name }).click();
  isSaved = true;
  const command = element("code", {}, `${review.command} FILE`);
  byId("saved").replaceChildren(`Saved ${counted(lines.length)} as ${name}. Next: `, command);
}

if (byId("save")) {
  byId("save").onclick = save;
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
  addEventListener("storage", (event) => {
    if (event.key !== review.storage) return;
    recall();
    showCount();
    showList();
  });
  recall();
  showCount();
}
