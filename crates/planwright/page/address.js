// The part of the address after `#`, which says what is shown.

import { change, newVisit, state } from "./state.js";

export function address() {
  const [path, query] = state.address.replace(/^#\/?/, "").split(/\?(.*)/s);
  // It is read as a query is, since that never fails on a stray `%`.
  const parts = path.split("/").map((part) => new URLSearchParams(`part=${part}`).get("part") ?? "");
  return { path, parts, query: new URLSearchParams(query) };
}

/** Shows what the browser's address names. */
export function arrive() {
  if (state.address === location.hash) return;
  change(() => Object.assign(state, { address: location.hash, visit: newVisit() }));
}

/** @param {string} path */
export function go(path) {
  location.hash = `#/${path}`;
  arrive();
}

/** Changes the query, and stays on the same screen. @param {Record<string, string>} values */
export function setQuery(values) {
  const { path, query } = address();
  for (const [name, value] of Object.entries(values)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.replaceState(history.state, "", `#/${path}${query.size ? `?${query}` : ""}`);
  change(() => Object.assign(state, { address: location.hash }));
}
