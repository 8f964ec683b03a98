// The label picker. Digits are shortcuts for labels, and any other character starts a search.

import { button, element, fill, isPlain, isTyping, kbd, tag, userText } from "./dom.js";
import { app, labelsIn, say } from "./server.js";

const FEW = 9;
export const KEY_MS = 1500; // A partly typed shortcut is discarded after this delay.

const wordsOf = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().split(/[\s_/-]+/).filter(Boolean);

// Return how well a label matches the query: lower is better, and Infinity means no match.
function distance(label, query) {
  const [wanted, words] = [wordsOf(query), wordsOf(label.caption)];
  const [typed, name] = [wanted.join(" "), words.join(" ")];
  const tests = [
    label.name === query,
    name === typed,
    name.startsWith(typed),
    wanted.every((part) => words.some((word) => word.startsWith(part))),
    name.includes(typed),
    wanted.every((part) => wordsOf(label.description).some((word) => word.startsWith(part))),
  ];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

export function choicesOf(card, decide) {
  const { labels, isMulti, hasNamedLabels } = app.state.job;
  const isMany = labels.length > FEW;
  const answer = card.labels.findLast((each) => each.label !== null)?.label ?? card.answer;
  const known = (name) => labels.find((each) => each.name === name);
  const suggested = card.answer === null ? [] : labelsIn(card.answer);
  const ticked = new Set(isMulti && answer !== null ? labelsIn(answer).filter(known) : []);
  const added = [];
  const list = element("div", { id: "choices", className: `scrolls ${isMany ? "many" : ""}` });
  const placeholder = hasNamedLabels ? "Type to find or add a label" : "Type to find a label";
  const search = element("input", { id: "search", type: "text", autocomplete: "off", ariaLabel: placeholder });
  let [offers, active, digits, typedAt] = [[], -1, "", 0];

  const confirm = () => decide({ labels: [...ticked].filter(known), added: added.filter((each) => ticked.has(each)) });

  function choose(name) {
    const isNew = !known(name);
    if (!isMulti) return decide(isNew ? { labels: [], added: [name] } : { labels: [name] });
    if (isNew && !added.includes(name)) added.push(name);
    // Choosing a label from a search always ticks it, even if it was already ticked.
    if (search.value || !ticked.delete(name)) ticked.add(name);
    leaveSearch();
  }

  function found(query) {
    const all = [...labels, ...added.map((name) => ({ name, caption: name, description: "" }))];
    const first = isMany ? [...new Set([...added, ...(isMulti ? ticked : []), ...card.suggestions])] : [];
    const place = ({ name }) => (first.includes(name) ? first.indexOf(name) : first.length);
    const ordered = all.toSorted((a, b) => place(a) - place(b));
    if (!query) return ordered.filter((each) => (each.key ?? "").startsWith(digits));
    const near = ordered.map((label) => [distance(label, query), label]).filter(([far]) => far < Infinity);
    return near.toSorted((a, b) => a[0] - b[0]).map(([, label]) => label);
  }

  function offer({ name, caption, description, key }, number) {
    const about = element("span", {}, element("b", {}, userText(caption)), description && element("span", { className: "note" }, userText(description)));
    const properties = { className: number === active ? "active" : "", ariaPressed: isMulti ? `${ticked.has(name)}` : null };
    // With many labels, the arrow keys move through them, and Tab goes past them.
    return button([kbd(key), about, suggested.includes(name) && tag("suggested")], () => choose(name), { ...properties, tabIndex: isMany ? -1 : 0 });
  }

  function show() {
    fill(list, offers.map(offer));
    list.querySelector(".active")?.scrollIntoView({ block: "nearest" });
  }

  function update() {
    const query = search.value.trim();
    offers = found(query);
    search.placeholder = digits ? `${digits}…` : placeholder;
    // Enter does not add a new label by default, because a typo would become a label.
    const isSuggested = isMany && !isMulti && !digits && offers[0]?.name === card.answer;
    active = (query && offers.length) || (!query && isSuggested) ? 0 : -1;
    if (query && hasNamedLabels && !offers.some((each) => distance(each, query) <= 1)) {
      offers.push({ name: query, caption: `Add the label “${query}”`, description: "" });
    }
    show();
  }

  function leaveSearch() {
    [search.value, digits] = ["", ""];
    update();
    list.focus({ preventScroll: true });
  }

  function onEnter() {
    const parts = search.value.split(/[,;]/).map((each) => each.trim()).filter(Boolean);
    const meant = parts.map((part) => found(part)).map((near) => near[0]?.name);
    if (active >= 0) return choose(offers[active].name);
    if (isMulti && parts.length > 1 && meant.every(Boolean)) return meant.forEach((name) => ticked.add(name)), leaveSearch();
    if (parts.length) return say(`No label matches “${search.value.trim()}”.${hasNamedLabels ? " To add it, choose it in the list." : ""}`, "doubt");
    if (isMulti && !digits) confirm();
  }

  function onDigit(digit) {
    [digits, typedAt] = [digits + digit, performance.now()];
    const label = labels.find((each) => each.key === digits);
    if (label || !labels.some((each) => each.key.startsWith(digits))) digits = "";
    if (label) choose(label.name);
    update();
    setTimeout(() => digits && performance.now() - typedAt >= KEY_MS - 1 && leaveSearch(), KEY_MS);
  }

  function onKey(event) {
    if (!isPlain(event)) return;
    const isOnControl = event.target.matches("button, a");
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (event.target.id === "text" && event.target.scrollHeight > event.target.clientHeight) return;
      active = Math.min(offers.length - 1, Math.max(0, active + (event.key === "ArrowUp" ? -1 : 1)));
      show();
    } else if (event.key === "Escape") leaveSearch();
    else if (event.key === "Enter" && !isOnControl) onEnter();
    else if (isTyping(event) || event.key.length > 1 || event.key === " ") return;
    else if (/\d/.test(event.key)) onDigit(event.key);
    else {
      [search.value, digits] = [search.value + digits, ""];
      return search.focus(); // The typed character then goes into the search box.
    }
    event.preventDefault();
  }

  search.oninput = update;
  list.tabIndex = -1;
  update();
  const actions = isMulti ? [button(["Save the ticked labels ", kbd("Enter")], confirm, { className: "main" })] : [];
  return { elements: [search, list], actions, onKey };
}
