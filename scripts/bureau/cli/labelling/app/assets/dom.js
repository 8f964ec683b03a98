// DOM helpers. Text is always inserted as a text node, never as markup.

export const byId = (id) => document.getElementById(id);
export const counted = (number) => number.toLocaleString("en");
export const rowsOf = (number) => `${counted(number)} ${number === 1 ? "row" : "rows"}`;
const present = (children) => children.flat().filter((child) => child || child === 0);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

export const fill = (parent, ...children) => parent.replaceChildren(...present(children));
export const note = (...children) => element("p", { className: "note" }, ...children);
export const line = (...children) => element("div", { className: "line" }, ...children);
export const sheet = (...children) => element("section", { className: "sheet" }, ...children);
export const kbd = (key) => key && element("kbd", { ariaHidden: "true" }, key);
export const tag = (kind, text = kind) => element("span", { className: `tag ${kind}` }, text);
// Right-to-left text must not reorder the text next to it.
export const userText = (text) => element("bdi", {}, text);

// The second click of a double-click is ignored, because it would label the next row.
export function button(text, action, properties = {}) {
  const onclick = (event) => event.detail > 1 || action();
  return element("button", { type: "button", onclick, ...properties }, text);
}

export function select(name, options, value, onchange) {
  const all = options.map(([value, text]) => element("option", { value }, text));
  const made = element("select", { ariaLabel: name, onchange: () => onchange(made.value) }, all);
  made.value = value;
  return made;
}

export const isTyping = (event) => event.target.matches("input:not([type=checkbox]), select, textarea");
export const isPlain = (event) => !event.ctrlKey && !event.metaKey && !event.altKey;
