// Makes docs/page.png: the guide's errand on the page, as its changes wait for consent.
// Run scripts/test first, which builds the binary and installs the browser's driver.

const { execSync, spawn } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const { cpSync, mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { createInterface } = require("node:readline");

const root = join(__dirname, "..");
const { chromium } = require(join(root, "target/peers/node_modules/playwright-core"));

/** @param {string} address */
async function photograph(address) {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  try {
    const page = await browser.newPage({ viewport: { width: 1040, height: 470 }, reducedMotion: "reduce" });
    await page.goto(address);
    await page.getByLabel("Request", { exact: true }).fill("give Ana's overdue tasks to Ben");
    await page.getByRole("button", { name: "Plan", exact: true }).click();
    await page.getByRole("button", { name: "Approve and run" }).click();
    await page.getByRole("button", { name: "Allow 2 calls" }).click({ trial: true });
    await page.evaluate("scrollTo(0, 0)");
    await page.screenshot({ path: join(root, "docs/page.png") });
  } finally {
    await browser.close();
  }
}

async function main() {
  const scratch = mkdtempSync(join(tmpdir(), "planwright-"));
  cpSync(join(root, "examples/office"), join(scratch, "office"), { recursive: true });
  const token = randomUUID();
  const server = spawn(
    join(root, "target/debug/planwright"),
    ["serve", "--listen", "127.0.0.1:0", "--tools", ".mcp.json", "--json"],
    {
      cwd: join(scratch, "office"),
      env: {
        PATH: process.env.PATH,
        HOME: scratch,
        PLANWRIGHT_APPROVER_TOKEN: token,
        XDG_CACHE_HOME: join(root, "target/peers/cache"),
      },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    await photograph(`${JSON.parse(line).url}/#token=${token}`);
  } finally {
    server.kill();
    await once(server, "exit");
    rmSync(scratch, { recursive: true });
  }
}

main();
