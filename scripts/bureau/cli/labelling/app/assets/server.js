// Requests to the server, and the state that it last sent.

import { button, byId, fill, rowsOf } from "./dom.js";

export const app = { state: null, onState() {}, isUnsaved: false, isSaving: false, isStopped: false };
export const STOPPED = "Bureau has stopped. Your earlier labels are saved; start it again, and open the new address.";
let latest = 0; // A slow reply must not overwrite the state from a later request.

export function say(text, kind = "good", ...actions) {
  const buttons = actions.map(([caption, action]) => button(caption, action));
  fill(byId("message"), text, buttons);
  Object.assign(byId("message"), { hidden: !text, className: `message ${kind}` });
}

async function send(route, request) {
  const response = await fetch(route, { method: "POST", body: JSON.stringify(request) }).catch(() => null);
  app.isStopped = !response || response.status === 403;
  return app.isStopped ? { error: STOPPED } : response.json().catch(() => ({ error: STOPPED }));
}

function adopt(state, number) {
  if (state && number > latest) [app.state, latest] = [state, number];
  app.onState();
}

let requests = 0;

export async function refresh(request = {}) {
  const [number, wasSaving] = [++requests, app.isSaving];
  const reply = await send("state", request);
  adopt(reply.error || reply.isStarting || wasSaving ? null : reply, number);
  return reply;
}

// Return the server's reply, or show the error and return null.
export async function ask(route, request) {
  const reply = await send(route, request);
  if (reply.error) say(reply.error, "bad");
  return reply.error ? null : reply;
}

// Like `ask`, but for a request that stores something. Only one runs at a time.
export async function save(route, request) {
  if (app.isSaving) return null;
  app.isSaving = true;
  app.onState();
  const decision = [...crypto.getRandomValues(new Uint32Array(2))].map((n) => n.toString(16).padStart(8, "0"));
  const reply = await send(route, { decision: decision.join(""), ...request });
  Object.assign(app, { isSaving: false, isUnsaved: !reply.state });
  say(reply.error ? `Not saved: ${reply.error}` : (reply.message ?? ""), reply.error ? "bad" : "good");
  adopt(reply.state, ++requests);
  return reply.error ? null : reply;
}

export const labelsIn = (answer) =>
  app.state.job.isMulti ? answer.split("; ").filter((each) => each !== "-") : [answer];

export function answerText(answer) {
  if (answer === null) return "skipped";
  if (typeof answer !== "string") {
    const shown = (value) => (Array.isArray(value) ? rowsOf(value.length) : (value ?? "(none)"));
    return Object.entries(answer).map(([name, value]) => `${name}: ${shown(value)}`).join("; ");
  }
  const caption = (name) => app.state.job.labels.find((each) => each.name === name)?.caption ?? name;
  return labelsIn(answer).map(caption).join("; ") || "no label";
}
