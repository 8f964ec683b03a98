// The explanation of a row. report/story.py describes the format of its blocks.

async function storyOf(row) {
  const place = data.story[row];
  if (place < 0) return null;
  const packed = atob(byId(`bundle-${Math.floor(place / data.storiesABundle)}`).textContent);
  const bytes = new Blob([Uint8Array.from(packed, (each) => each.charCodeAt(0))]);
  const unpacked = new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip")));
  return (await unpacked.json())[place % data.storiesABundle];
}

const labelOf = (text) => element("p", { className: "label" }, text);
const CHANGES = { "+": "added", "-": "removed" };

const BLOCKS = {
  line: (label, text) => [element("p", {}, element("span", { className: "label" }, `${label}: `), text)],
  text: (label, text) => [labelOf(label), element("pre", {}, text)],
  prompt: (label, text) => [
    element("details", {}, element("summary", { className: "label" }, label), element("pre", {}, text)),
  ],
  diff: (label, text) => {
    const line = (each) => element("span", { className: CHANGES[each[0]] ?? "" }, `${each}\n`);
    return [labelOf(label), element("pre", { className: "diff" }, ...text.split("\n").map(line))];
  },
  shares: (label, shares) => {
    const item = ([name, value]) =>
      element("li", {}, element("meter", { value }), `${value.toFixed(3)} `, name);
    return [labelOf(label), element("ul", {}, ...shares.map(item))];
  },
  checks: (label, checks) => {
    const mark = (ok) => element("b", { className: ok ? "passed" : "failed" }, ok ? "✓ " : "✗ ");
    const item = ([ok, text]) => element("li", {}, mark(ok), text);
    return [labelOf(label), element("ul", {}, ...checks.map(item))];
  },
  rows: (label, rows) => {
    const textOf = (number) => valueAt(data.text, data.name.indexOf(`${number}`))?.slice(0, 200) ?? "";
    const item = ([number, its, text]) =>
      element("li", {}, element("b", {}, its), element("span", { className: "label" }, number ? ` row ${number}: ` : " example: "), text || textOf(number));
    return [labelOf(label), element("ul", { className: "rows" }, ...rows.map(item))];
  },
  source: (label, pieces) => {
    const piece = (text, number) => (number % 2 ? element("mark", {}, text) : text);
    return [element("p", { className: "source" }, ...pieces.map(piece))];
  },
};

function storyElements(row, story) {
  if (!story) {
    const command = element("code", {}, `bureau explain ${data.name[row]}`);
    return [
      ...BLOCKS.source("", [valueAt(data.text, row)]),
      element("p", { className: "note" }, "Its story is not in this file. Run ", command),
    ];
  }
  const chapters = story.map(([title, outcome, blocks]) =>
    element(
      "div",
      {},
      element("h3", {}, `${title} `, tag(outcome)),
      ...blocks.flatMap(([form, label, content]) => BLOCKS[form](label, content)),
    ),
  );
  // A job's steps are collapsed, because their raw scores could be mistaken for confidences.
  const steps = data.isJob ? chapters.splice(2) : [];
  const folded = element("details", {}, element("summary", {}, "Technical details of each step"), ...steps);
  return steps.length ? [...chapters, folded] : chapters;
}
