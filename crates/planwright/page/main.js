// Signs in, and draws the screen that the address names.

import { strayFailures } from "./acting.js";
import { address, arrive } from "./address.js";
import { follow, get, hasToken, keepToken } from "./api.js";
import { focus, h, notice } from "./dom.js";
import { checklists } from "./lists/gate.js";
import { plans } from "./lists/plans.js";
import { history, inbox, waitingCount } from "./lists/runs.js";
import { tools } from "./lists/tools.js";
import { dropUnused, loaded, need } from "./loading.js";
import { editRun, newPlan, savedPlan } from "./plan/compose.js";
import { run } from "./run/run.js";
import { change, drawWith, state } from "./state.js";
import { render } from "./vendor/preact.js";

const SECTIONS = {
  "": "New",
  inbox: "Inbox",
  runs: "History",
  plans: "Plans",
  tools: "Tools",
  checklists: "Checklists",
};

/** @param {Caller} caller @returns {Child} */
function screen(caller) {
  const [place, id, request] = address().parts;
  if (place === "runs") return id ? run(caller, encodeURIComponent(id)) : history();
  if (place === "edit" && id) return editRun(caller, encodeURIComponent(id), request);
  if (place === "plans") return id ? savedPlan(caller, id) : plans(caller);
  if (place === "inbox") return inbox(caller);
  if (place === "checklists") return checklists(caller);
  return place === "tools" ? tools() : newPlan(caller);
}

function signIn() {
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    keepToken(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("token")));
    change(() => Object.assign(state, { isSignedOut: false }));
  };
  const token = {
    type: "password",
    name: "token",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "off",
    "data-first": true,
  };
  return [
    h("h1", {}, "Sign in"),
    hasToken() && notice("warn", "The server does not take this token. What you have typed is kept."),
    h(
      "p",
      { class: "muted" },
      "Paste the approver's token: PLANWRIGHT_APPROVER_TOKEN, or the one in the file that the server named.",
    ),
    h(
      "form",
      { class: "row", onSubmit },
      h("input", { ...token, "aria-label": "Token" }),
      h("button", { class: "primary" }, "Sign in"),
    ),
  ];
}

/** @param {Caller | undefined} caller */
function header(caller) {
  const waiting = caller && waitingCount(caller);
  document.title = waiting ? `(${waiting}) Planwright` : "Planwright";
  const links = Object.entries(SECTIONS).map(([path, label]) =>
    h(
      "a",
      { href: `#/${path}`, "aria-current": path === address().path ? "page" : undefined },
      label,
      path === "inbox" && waiting && [" ", h("span", { class: "count" }, waiting)],
    ),
  );
  return h(
    "header",
    {},
    h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "Planwright"),
    caller && h("nav", { "aria-label": "Sections" }, links),
    caller && h("span", { class: "project" }, caller.project, !caller.may_decide && " · an agent's token"),
  );
}

function page() {
  /** @type {Load<Caller> | undefined} */
  const caller = state.isSignedOut ? undefined : need(["caller"], null, () => get("caller"));
  const content = caller ? loaded(caller, screen) : signIn();
  const alerts = [
    state.isOffline && notice("warn", "The server does not answer. Trying again; what you have typed is kept."),
    state.isUnsaved && notice("warn", "The browser has no room for this draft, so a reload would lose it."),
    strayFailures(),
  ];
  const key = caller ? address().path : "sign in";
  return [
    header(caller?.value),
    h("main", { tabindex: -1 }, h("div", { class: "alerts" }, alerts), h("div", { key }, content)),
  ];
}

/** The screen that was last drawn, and whether it still has to be scrolled and focused. */
const arrival = { visit: /** @type {unknown} */ (undefined), isPending: true };

function draw() {
  /** @type {Element[]} */
  const around = [];
  for (let element = document.activeElement; element; element = element.parentElement) around.push(element);
  render(page(), /** @type {Element} */ (document.querySelector("#page")));
  const [isLoading, visit] = [dropUnused(), state.isSignedOut || state.visit];
  if (arrival.visit !== visit) {
    Object.assign(arrival, { visit, isPending: true });
    /** @type {HTMLElement} */ (document.querySelector("main")).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (arrival.isPending && !isLoading) {
    arrival.isPending = false;
    if (window.history.state?.scroll && scrollY === 0) scrollTo(0, window.history.state.scroll);
  }
  focusFirst();
  // The focus goes to what held the control that is gone, so that the keyboard keeps its place.
  const isThere = (/** @type {Element} */ element) => element.checkVisibility({ visibilityProperty: true });
  if (around[0] && !isThere(around[0]) && [around[0], document.body].includes(document.activeElement ?? around[0])) {
    const holder = around.find((element) => element.hasAttribute("tabindex") && isThere(element));
    /** @type {HTMLElement | undefined} */ (holder)?.focus({ preventScroll: true });
  }
}

/** @type {WeakSet<Element>} */
const focused = new WeakSet();

/** A screen's main field gets the focus once, unless the person has put it elsewhere. */
function focusFirst() {
  const first = document.querySelector("[data-first]");
  if (!first || focused.has(first)) return;
  focused.add(first);
  if (document.activeElement?.matches("main, body")) focus("[data-first]");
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
drawWith(draw);
window.history.scrollRestoration = "manual";
addEventListener("hashchange", () => (takeToken() ? location.reload() : arrive()));
addEventListener("resize", () => change());
// For the way back.
addEventListener("click", (event) => {
  if (/** @type {Element} */ (event.target).closest("a[href^='#']"))
    window.history.replaceState({ scroll: scrollY }, "");
});
change(() => Object.assign(state, { address: location.hash }));
follow();
