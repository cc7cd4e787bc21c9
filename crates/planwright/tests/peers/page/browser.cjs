// The page in headless Chromium. Arguments: the server's URL, the approver's token, an agent's token.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { test } = require("node:test");
const { chromium } = require("playwright-core");

const [url, person, agent] = process.argv.slice(2);

async function send(path, body, token = agent) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const method = body === undefined ? "GET" : "POST";
  return (await fetch(`${url}${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

const submit = async (steps) => (await send("/api/v1/runs", { plan: { steps } })).run;

/** Gives `define` a page for its tests, and adds one that holds for all that they did. */
async function browse(define) {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-background-networking"],
  });
  const [page, complaints] = [await browser.newPage(), []];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("console", (message) => message.text().includes("Content Security") && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  await define({
    page,
    button,
    press: (name, within) => button(name, within).click(),
    runIs: (status) => page.locator(`.facts [data-status=${status}]`).waitFor(),
    stepIs: (id, status) => page.locator(`[data-step=${id}] .corner [data-status=${status}]`).waitFor(),
  });
  test("nothing was loaded from elsewhere, and no script failed or was injected", async () => {
    await browser.close();
    assert.deepEqual(complaints, []);
  });
}

module.exports = { url, person, send, submit, browse };
