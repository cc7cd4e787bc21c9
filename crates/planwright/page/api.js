// Talks to the server. The token lives as long as the tab, and travels only in a header.

import { parse } from "./json.js";
import { change, drawIn, state } from "./state.js";

const TOKEN = "planwright-token";

/** @param {string} text */
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

/** The status is 0 where no reply came. */
export class Failure extends Error {
  /** @param {number} status @param {FailureBody} body */
  constructor(status, body) {
    const { error, errors = [], gaps = [], closest = [] } = body;
    const faults = errors.slice(0, 5).map(({ message, help }) => [message, help].filter(Boolean).join("; "));
    const causes = faults.length ? faults : [error ?? `the server answered ${status}`];
    const unused = gaps.map(({ text, reason }) => `“${text}”: ${reason}`);
    const near = closest.length ? [`the closest tools are ${closest.join(", ")}`] : [];
    super([...causes, ...unused, ...near].map(sentence).join(" "));
    this.status = status;
    this.body = body;
  }
}

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/** @param {string} path @param {RequestInit} request @param {string} [key] */
async function respond(path, request, key) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  const headers = { authorization: `Bearer ${token}`, ...(key && { "idempotency-key": key }) };
  const response = await fetch(`api/${path}`, { ...request, headers }).catch(() => lost(key));
  if (response.ok) return response;
  if (response.status === 401 && token === (sessionStorage.getItem(TOKEN) ?? "")) {
    change(() => Object.assign(state, { isSignedOut: true }));
  }
  const body = await response.json().catch(() => ({}));
  const error = response.status === 401 ? "that was not done, since the token was refused" : body.error;
  throw new Failure(response.status, { ...body, error: error?.message ?? error });
}

/** @param {string | undefined} key @returns {never} */
function lost(key) {
  const again = "No reply came, so this may have been recorded. Press again: it counts only once.";
  throw new Failure(0, { error: key ? again : "The server does not answer.", code: key ? "unconfirmed" : "offline" });
}

/** @template T @param {string} path @param {RequestInit} request @param {string} [key] @returns {Promise<T>} */
async function send(path, request, key) {
  return parse(await (await respond(path, request, key)).text().catch(() => lost(key)));
}

/** @param {string} path @param {Query} query */
function located(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return `v1/${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @template T @param {string} path @param {Query} query @returns {Promise<T>} */
export function get(path, query = {}) {
  return send(located(path, query), {});
}

/** Under one `key`, a request counts once. @template T @param {string} path @param {object} body @param {string} [key] @returns {Promise<T>} */
export function post(path, body = {}, key = undefined) {
  return send(`v1/${path}`, { method: "POST", body: JSON.stringify(body) }, key);
}

/** @param {string} path */
export function remove(path) {
  return send(`v1/${path}`, { method: "DELETE" });
}

/** An address for a file that only our token may fetch. @param {string} path @param {Query} query */
export async function fileAddress(path, query) {
  return URL.createObjectURL(await (await respond(located(path, query), {})).blob());
}

/** The todo gate's routes, which have an envelope of their own. @template T @param {string} method @param {string} path @param {string} [key] @returns {Promise<T>} */
export async function administer(method, path, key) {
  /** @type {{data: T}} */
  const { data } = await send(`v2/admin/skills/${path}`, { method }, key);
  return data;
}

/** Follows the events for good, and counts them in the state. */
export async function follow() {
  let watching = new AbortController();
  // A browser has few connections for one server, so a tab that no one looks at gives its own up.
  document.addEventListener("visibilitychange", () => document.hidden && watching.abort());
  for (;;) {
    if (!document.hidden && !state.isSignedOut) {
      watching = new AbortController();
      await listen(watching.signal).catch(() => {});
      state.isOffline = !watching.signal.aborted && !state.isSignedOut;
      drawIn(0);
    }
    await new Promise((resolve) => setTimeout(resolve, state.isOffline ? 1000 : 200));
  }
}

/** @param {News} heard */
function note({ type, run }) {
  const { news, visit } = state;
  news.all += 1;
  if (run) news.runs.set(run, news.all);
  // Each connection begins so, and anything may have happened before it.
  if (type === "ready") {
    news.refreshes += 1;
    state.isOffline = false;
    for (const action of visit.actions.values()) {
      if (action.error instanceof Failure && action.error.body.code === "offline") action.error = undefined;
    }
  }
  drawIn(30);
}

/** @param {AbortSignal} signal */
async function listen(signal) {
  const { body } = await respond("v1/events", { signal });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) note(JSON.parse(line.slice("data:".length)));
  }
}
