// DOM helpers. Text is always inserted as a text node, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const valueAt = (column, row) => (column ? column.values[column.codes[row]] : "");
const facetAt = (name, row) => valueAt(data.facets[name], row);
const counted = (number) => number.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== "" && child !== null));
  return made;
}

function tag(kind) {
  const made = element("span", { className: "tag" }, kind);
  made.dataset.kind = kind;
  return kind ? made : "";
}

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"').replace(/\s+/g, " ").toLowerCase();
}
