// The page in headless Chromium. Arguments: the server's URL, the approver's token, an agent's token.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");
const { test } = require("node:test");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

const [url, person, agent] = process.argv.slice(2);

async function send(path, body, token = agent) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const method = body === undefined ? "GET" : "POST";
  return (await fetch(`${url}${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

const submit = async (steps, more = {}) => (await send("/api/v1/runs", { plan: { steps, ...more } })).run;
const runs = async () => (await send("/api/v1/runs?limit=500")).runs;
const read = (name) => (existsSync(name) ? readFileSync(name, "utf8") : "");
const write = (path, content) => ({ id: "w", tool: "write_file", args: { path, content } });
const peek = (id, value) => ({ id, tool: "m__peek", args: { text: JSON.stringify(value) } });

/** Submits a plan and approves it, with no page. */
async function start(steps, more) {
  const run = await submit(steps, more);
  await send(`/api/v1/runs/${run}/approve`, {}, person);
  return run;
}

/** Calls a tool of the todo gate. */
async function gate(name, given, signal) {
  const rpc = async (args) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
    const headers = { authorization: `Bearer ${agent}`, "content-type": "application/json" };
    return (await (await fetch(`${url}/mcp/gate`, { method: "POST", headers, body, signal })).json()).result;
  };
  const skillToken = (await rpc({ readSkill: true })).content[0].text.split(" ").at(-1);
  return (await rpc({ skillToken, ...given })).structuredContent;
}

/**
 * The screen has no serious finding of axe-core and does not scroll sideways, on a desk by day and on a phone by night.
 * Where `SCREENSHOTS` names a folder, it gets a picture of each.
 */
async function inspect(page, name) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    [390, "dark"],
    [1120, "light"],
  ]) {
    await page.setViewportSize({ width, height: 760 });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${name} at ${width}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
    assert(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${name} is wider than ${width}`,
    );
  }
}

function helpers(page) {
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const field = (name, within = page) => within.getByLabel(name, { exact: true });
  const press = (name, within) => button(name, within).click();
  const runIs = (status) => page.locator(`.facts.run [data-status=${status}]`).waitFor();
  const open = async (address) => {
    await page.evaluate(() => sessionStorage.removeItem("planwright-work"));
    await page.goto("about:blank");
    await page.goto(`${url}/#/${address}`);
  };
  /** Holds the next such request back until the function that it gives is called. */
  const delay = async (pattern) => {
    const { promise, resolve } = Promise.withResolvers();
    await page.route(pattern, (route) => promise.then(() => route.continue()), { times: 1 });
    return resolve;
  };
  const centre = async (control) => {
    await control.click({ trial: true });
    const { x, y, width, height } = await control.boundingBox();
    return [x + width / 2, y + height / 2];
  };
  return {
    page,
    button,
    field,
    press,
    runIs,
    open,
    delay,
    centre,
    says: (text) => page.getByText(text).first().waitFor(),
    follow: (name) => page.getByRole("link", { name }).click(),
    stepIs: (id, status) => page.locator(`[data-step=${id}] .corner [data-status=${status}]`).waitFor(),
    inspect: (name) => inspect(page, name),
    shownRun: () => send(`/api/v1/runs/${page.url().split("/").at(-1)}`),
    async plan(words) {
      await open("");
      await field("Request").fill(words);
      await press("Plan");
    },
    async approve() {
      await press("Approve and run");
      await runIs("succeeded");
    },
    /** On a slow link: a double click, and one more press while the request is on its way. It must be sent once. */
    async pressTwice(control, pattern) {
      const [{ promise, resolve }, sent] = [Promise.withResolvers(), []];
      const slow = (route) =>
        route.request().method() === "GET" ? route.continue() : sent.push(promise.then(() => route.continue()));
      const place = await centre(control);
      await page.route(pattern, slow);
      await page.mouse.dblclick(...place);
      await page.mouse.click(...place);
      const answered = page.waitForResponse(
        (response) => response.request().method() !== "GET" && pattern.test(response.url()),
      );
      resolve();
      await answered;
      await page.unroute(pattern, slow);
      assert.equal(sent.length, 1);
    },
  };
}

/** Gives `define` a page that is signed in for its tests, and adds one that holds for all that they did. */
async function browse(define) {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-background-networking"],
  });
  const [page, complaints] = [await browser.newPage(), []];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("console", (message) => message.text().includes("Content Security") && complaints.push(message.text()));
  page.on("request", (request) => request.url().replace("blob:", "").startsWith(url) || complaints.push(request.url()));
  // Chromium lets a request slip past while interception is being turned on, so a route that matches nothing keeps it on.
  await page.route(
    () => false,
    () => {},
  );
  await page.goto(`${url}/#token=${person}`);
  define(helpers(page));
  test("nothing was loaded from elsewhere, and no script failed or was injected", async () => {
    await browser.close();
    assert.deepEqual(complaints, []);
  });
}

module.exports = { url, person, send, submit, start, runs, read, write, peek, gate, browse };
