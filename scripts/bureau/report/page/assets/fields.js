// The form for an extraction's fields. A browser's own number and date inputs follow its locale,
// and so drop a decimal comma or swap day and month without a word.

const NUMERIC = ["money", "number"];
const CONTEXT = 40; // Characters on each side of a quoted value.
const NUMBER_HINT = "Write a number with no thousands separator, as 1250 or 15.90.";
const DATE_HINT = "Write the year, month and day, as 2026-03-14.";

// 1.250 and 1,250 are thousands to some, and fractions to others.
function readNumber(text) {
  const isPlain = /^-?\d+([.,]\d+)?$/.test(text) && !/^-?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
  return isPlain ? text.replace(",", ".") : undefined;
}

function readDate(text) {
  const day = /^[12]\d{3}-\d\d-\d\d$/.test(text) ? new Date(text).toJSON() : null;
  return day?.startsWith(text) ? text : undefined;
}

const isList = (name) => review.lists.includes(name);
const fieldText = (value) => (Array.isArray(value) ? value.join("; ") : String(value ?? ""));
const valuesIn = (value) => fieldText(value).split(";").map((each) => each.trim()).filter(Boolean);

function readField(input, name, type) {
  const text = input.value.trim();
  const isText = type !== "date" && !NUMERIC.includes(type);
  if (isText || !text || text === input.defaultValue) return text;
  const values = (isList(name) ? valuesIn(text) : [text]).map(type === "date" ? readDate : readNumber);
  if (values.includes(undefined)) input.setCustomValidity(type === "date" ? DATE_HINT : NUMBER_HINT);
  return values.join("; ");
}

function fieldControls(row) {
  const values = correctionAt(row) ?? review.open[row][1] ?? {};
  const inputs = fieldsOf().map(([name, type]) =>
    element("input", {
      defaultValue: fieldText(values[name]),
      placeholder: isList(name) ? "values, with ; between them" : type === "date" ? "YYYY-MM-DD" : "",
      oninput: (event) => event.target.setCustomValidity(""),
    }),
  );
  const read = () => {
    const label = Object.fromEntries(fieldsOf().map(([name, type], n) => [name, readField(inputs[n], name, type)]));
    return inputs.every((input) => input.reportValidity()) ? label : undefined;
  };
  return [fieldsOf().map(([name], n) => element("label", {}, name, inputs[n])), read];
}

// Each quoted value among its words, as a long text may hold it far below the form.
function evidenceElements(story) {
  const source = (story ?? []).flatMap(([, , blocks]) => blocks).find(([form]) => form === "source");
  const pieces = source?.[2] ?? [];
  const quote = (n) => [
    pieces.slice(0, n).join("").slice(-CONTEXT),
    element("mark", {}, pieces[n]),
    pieces.slice(n + 1).join("").slice(0, CONTEXT),
  ];
  return pieces.flatMap((_, n) => (n % 2 ? [element("p", { className: "note" }, ...quote(n))] : []));
}
