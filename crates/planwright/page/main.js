// Signs in, and shows the section that the address names.

import { Failure, follow, get, keepToken } from "./api.js";
import { compose } from "./compose.js";
import { coalesced, fill, form, h, problem } from "./dom.js";
import { checklists, waitingCalls } from "./gate.js";
import { history, inbox, tools } from "./lists.js";
import { run } from "./run.js";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {Section | undefined} */
let shown;

/** @param {Caller} caller @returns {Promise<Section>} */
function open(caller) {
  const [, place, id, request] = location.hash.split("/");
  if (place === "runs") return id ? run(caller, id) : history();
  if (place === "inbox") return inbox(caller);
  if (place === "checklists") return checklists();
  if (place === "tools") return tools();
  return place === "edit" ? compose(caller, id, request) : compose(caller, undefined, undefined);
}

/** @param {Caller} caller */
async function show(caller) {
  const address = location.hash;
  const section = await open(caller).catch((error) => ({ element: problem(error) }));
  if (address !== location.hash) return;
  shown = section;
  fill(find("main"), section.element);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === (address || "#/") ? "page" : null;
  }
  scrollTo(0, 0);
  (find("main [autofocus]") ?? find("main")).focus({ preventScroll: true });
  // Whatever happened while the section was loading.
  shown.update?.({ type: "ready" });
}

/** @param {Caller} caller */
async function countWaiting(caller) {
  /** @type {{runs: RunLine[], next?: string}} */
  const { runs, next } = await get("inbox", { limit: 99 });
  const waiting = runs.length + (await waitingCalls(caller)).length;
  find("#waiting").hidden = waiting === 0;
  fill(find("#waiting"), waiting, next && "+");
  document.title = waiting ? `(${waiting}) Planwright` : "Planwright";
}

async function start() {
  /** @type {Caller} */
  const caller = await get("caller");
  find("nav").hidden = false;
  fill(find("#project"), caller.project, !caller.may_decide && " · an agent's token");
  addEventListener("hashchange", () => (takeToken() ? location.reload() : show(caller)));
  await show(caller);
  const recount = coalesced(() => countWaiting(caller), 400);
  follow(
    (news) => {
      shown?.update?.(news);
      recount();
    },
    (isConnected) => {
      find("#offline").hidden = isConnected;
    },
  );
}

function signIn() {
  const token = h("input", { type: "password", required: true, autocomplete: "off", "aria-label": "Token" });
  const submit = () => {
    keepToken(token.value);
    return start();
  };
  const advice = "Paste the approver's token: PLANWRIGHT_APPROVER_TOKEN, or the one in the file that the server named.";
  const fields = [token, h("button", { class: "primary" }, "Sign in")];
  fill(
    find("main"),
    h("h1", {}, "Sign in"),
    h("p", { class: "muted" }, advice),
    form({ class: "row" }, submit, fields),
  );
  token.focus();
}

/** Moves a token out of the address, where the browser's history would keep it. */
function takeToken() {
  const token = [location.hash, location.search]
    .map((part) => new URLSearchParams(part.slice(1)).get("token"))
    .find(Boolean);
  if (!token) return false;
  keepToken(token);
  window.history.replaceState(null, "", location.pathname + (location.hash.startsWith("#/") ? location.hash : ""));
  return true;
}

takeToken();
start().catch((error) =>
  error instanceof Failure && error.status === 401 ? signIn() : fill(find("main"), problem(error)),
);
