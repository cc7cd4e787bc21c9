// The plain paths through the page, one after another in one tab.

const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { test } = require("node:test");
const { url, person, send, submit, browse } = require("./browser.cjs");

browse(({ page, press, runIs, stepIs }) => {
  test("without a token the page asks for one", async () => {
    await page.goto(url);
    await page.getByLabel("Token").fill(person);
    await page.keyboard.press("Enter");
    await page.getByLabel("Request").waitFor();
  });

  test("a request is planned, corrected, approved and run, and its output stays text", async () => {
    await page.keyboard.type("find the TODO comments in src and save them to todo.txt\n");
    await press("Edit s2");
    await page.getByLabel("path", { exact: true }).fill("notes.txt");
    await page.keyboard.press("Enter");
    await page.getByText('"notes.txt"').waitFor();
    assert.equal(await page.locator(".node").count(), 2);
    await page.keyboard.press("Tab");
    await page.getByRole("button", { name: "Approve and run" }).press("Enter");
    await runIs("succeeded");
    assert.match(await page.locator("[data-step=s1] pre").textContent(), /<b id=injected>bold/);
    assert.equal(await page.locator("#injected, main img").count(), 0);
  });

  test("an agent's run is found in the inbox, and survives a reload, a question and a doubt", async () => {
    await submit([
      { id: "slow", tool: "m__peek", args: { until: resolve("open") } },
      { id: "asks", tool: "m__peek", args: { text: { $ask: "Which <i>word</i>?" } }, needs: ["slow"] },
      { id: "dies", tool: "m__die", needs: ["asks"] },
    ]);
    await page.getByRole("link", { name: "Inbox 1" }).click();
    await page.getByRole("link", { name: /Approve the plan/ }).click();
    await press("Approve and run");
    await stepIs("slow", "running");
    await page.reload();
    await stepIs("slow", "running");
    writeFileSync("open", "");
    await stepIs("asks", "waiting");
    await page.getByLabel("Which <i>word</i>?").fill("hello");
    await page.keyboard.press("Enter");
    await press("It was done");
    await runIs("succeeded");
    assert.equal(await page.locator(".timeline .bar").count(), 3);
  });

  test("what is typed counts whichever button is pressed, and an edit keeps the inputs", async () => {
    const asking = { path: { $ask: "Where?" }, content: { $ask: "What?" } };
    await page.goto(`${url}/#/runs/${await submit([{ id: "w", tool: "write_file", args: asking }])}`);
    await page.getByLabel("Where?").fill("typed.txt");
    await page.getByLabel("What?").fill("both");
    await press("Approve and run");
    await page.getByText("Your answers are now in the plan").waitFor();
    assert.match(await page.locator("[data-step=w] dl").textContent(), /typed.txt.*both/);
    await press("Approve and run");
    await runIs("succeeded");
    assert.equal(readFileSync("typed.txt", "utf8"), "both");

    const steps = [{ id: "w", tool: "write_file", args: { path: "old.txt", content: { $input: "word" } } }];
    const plan = { inputs: { word: { type: "string", default: "usual" } }, steps };
    await page.goto(`${url}/#/edit/${(await send("/api/v1/runs", { plan, inputs: { word: "given" } })).run}`);
    await press("Edit w");
    await page.getByLabel("path", { exact: true }).fill("new.txt");
    await press("Approve and run");
    await page.getByText("What you typed is now in the plan").waitFor();
    await press("Approve and run");
    await runIs("succeeded");
    assert.equal(readFileSync("new.txt", "utf8"), "given");
  });

  test("real calls are a table in which a row can be unticked", async () => {
    const records = [1, 2, 3].map((id) => ({ id, title: `<b>Task</b> ${id}`, due: `2026-03-0${id}`, text: "open" }));
    const args = { id: { $item: "/id" }, text: { $text: ["done ", { $item: "/id" }] } };
    const steps = [
      { id: "find", tool: "m__peek", args: { text: JSON.stringify(records) } },
      { id: "set", tool: "m__plain", for_each: { $from: "find" }, args },
    ];
    await page.goto(`${url}/#/runs/${await submit(steps)}`);
    await press("Approve and run");
    const second = await page.locator(".review tbody tr").nth(1).textContent();
    assert.match(second, /<b>Task<\/b> 2id: 2 · 2026-03-02text: "open" → "done 2"/);
    await page.getByLabel("Row 2").uncheck();
    await press("Allow 2 of 3 calls");
    await runIs("succeeded");
    await page.getByText("a person left out 1 of its 3 calls").waitFor();
    assert.deepEqual(
      readFileSync("m.log", "utf8")
        .match(/done \d/g)
        .sort(),
      ["done 1", "done 3"],
    );
  });

  test("200 steps fit a phone", async () => {
    const step = (_, at) => ({ id: `s${at}`, tool: "pick", args: { value: at < 10 ? at : { $from: `s${at - 10}` } } });
    await page.setViewportSize({ width: 375, height: 700 });
    await page.goto(`${url}/#/runs/${await submit(Array.from({ length: 200 }, step))}`);
    await press("Approve and run");
    await runIs("succeeded");
    assert.equal(await page.locator(".node[data-status=succeeded]").count(), 200);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  test("the catalog is searched, and a gate's checklist and confirmation appear live", async () => {
    await page.getByRole("link", { name: "Tools" }).click();
    await page.getByLabel("Search the tools").fill("replace text in a file");
    await page.locator(".list li:first-child", { hasText: "replace_in_files" }).waitFor();
    const call = async (name, given) => {
      const rpc = async (args) =>
        (await send("/mcp/gate", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }))
          .result;
      const skillToken = (await rpc({ readSkill: true })).content[0].text.split(" ").at(-1);
      return (await rpc({ skillToken, ...given })).structuredContent;
    };
    await page.getByRole("link", { name: "Checklists" }).click();
    const { planningId } = await call("task-planning", { plan: [{ step: "Tidy <b>up</b>", status: "in_progress" }] });
    await page.getByText("Tidy <b>up</b>").waitFor();
    const refused = call("shell_command", { exec: "rm notes.txt", planningId });
    await page.getByRole("link", { name: "Inbox 1" }).click();
    await press("Reject");
    assert.equal((await refused).status, "rejected");
  });
});
