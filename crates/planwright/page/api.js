// Talks to the server. The token lives as long as the tab, and travels only in a header.

import { parse } from "./json.js";

const TOKEN = "planwright-token";

export class Failure extends Error {
  /** @param {number} status @param {{error?: string, code?: string, closest?: string[], run?: string, read_by?: string}} body */
  constructor(status, body) {
    const closest = body.closest?.length ? `. The closest are ${body.closest.join(", ")}.` : "";
    const message = body.error ?? `the server answered ${status}`;
    super(message.charAt(0).toUpperCase() + message.slice(1) + closest);
    this.status = status;
    this.body = body;
    this.code = body.code;
    this.run = body.run;
  }
}

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

function headers() {
  return { authorization: `Bearer ${sessionStorage.getItem(TOKEN) ?? ""}` };
}

/** @template T @param {string} path @param {RequestInit} request @param {string} [key] @returns {Promise<T>} */
async function send(path, request, key) {
  /** @param {unknown} error @returns {never} */
  const lost = (error) => {
    throw key ? new Error("No reply came, so this may have been recorded. Press again: it counts only once.") : error;
  };
  const once = key ? { "idempotency-key": key } : undefined;
  const response = await fetch(`api/${path}`, { ...request, headers: { ...headers(), ...once } }).catch(lost);
  if (response.ok) return response.text().then(parse).catch(lost);
  const body = await response.json().catch(() => ({}));
  throw new Failure(response.status, { ...body, error: body.error?.message ?? body.error });
}

/** @template T @param {string} path @param {Record<string, string | number | undefined>} query @returns {Promise<T>} */
export function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return send(`v1/${path}?${new URLSearchParams(given)}`, {});
}

/** Under one `key`, a request counts once. @template T @param {string} path @param {object} body @param {string} [key] @returns {Promise<T>} */
export function post(path, body = {}, key = undefined) {
  return send(`v1/${path}`, { method: "POST", body: JSON.stringify(body) }, key);
}

/** An address for a file that only our token may fetch. @param {string} path @param {Record<string, string>} query */
export async function fileAddress(path, query) {
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(query)}`, { headers: headers() });
  if (!response.ok) throw new Failure(response.status, await response.json().catch(() => ({})));
  return URL.createObjectURL(await response.blob());
}

/** The todo gate's routes, which have an envelope of their own. @template T @param {string} method @param {string} path @param {string} [key] @returns {Promise<T>} */
export async function administer(method, path, key) {
  /** @type {{data: T}} */
  const { data } = await send(`v2/admin/skills/${path}`, { method }, key);
  return data;
}

/**
 * Follows the events for good. Each connection begins with `ready`, on which a listener should look again.
 * @param {(news: News) => void} hear @param {(isConnected: boolean) => void} tell
 */
export async function follow(hear, tell) {
  for (;;) {
    // A browser has few connections for one server, so a tab that no one looks at gives its own up.
    const unwatched = new AbortController();
    const change = new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    if (document.hidden) {
      await change;
      continue;
    }
    change.then(() => unwatched.abort());
    await listen(unwatched.signal, hear, tell).catch(() => {});
    if (!unwatched.signal.aborted) tell(false);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/** @param {AbortSignal} signal @param {(news: News) => void} hear @param {(isConnected: boolean) => void} tell */
async function listen(signal, hear, tell) {
  const response = await fetch("api/v1/events", { headers: headers(), signal });
  if (!response.ok || !response.body) return;
  tell(true);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) hear(JSON.parse(line.slice("data:".length)));
  }
}
