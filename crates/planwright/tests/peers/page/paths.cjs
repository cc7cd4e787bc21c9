// The plain paths through the page, one after another in one tab.

const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { test } = require("node:test");
const { url, person, send, submit, gate, browse } = require("./browser.cjs");

browse(({ page, button, field, press, says, runIs, stepIs, inspect }) => {
  const hasFocus = (selector) => page.waitForFunction((wanted) => document.activeElement.matches(wanted), selector);
  async function tabTo(control) {
    await control.click({ trial: true });
    for (let presses = 0; !(await control.evaluate((one) => one === document.activeElement)); presses += 1) {
      assert(presses < 60, "the keyboard does not reach it");
      await page.keyboard.press("Tab");
    }
  }

  test("without a token the page asks for one", async () => {
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await hasFocus("[type=password]");
    await inspect("sign-in");
    await page.keyboard.type(`${person}\n`);
    await hasFocus(".request textarea");
  });

  test("by keyboard alone, a request is planned, corrected and run, and its output stays text", async () => {
    await page.keyboard.type("find the TODO comments in src and save them to todo.txt\n");
    await page.locator(".marked [data-role=place]", { hasText: "todo.txt" }).waitFor();
    await inspect("plan");
    for (const key of ["Escape", "Enter"]) {
      await tabTo(button("Edit s2"));
      await page.keyboard.press("Enter");
      await tabTo(field("path"));
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.type("notes.txt");
      await page.keyboard.press(key);
      await hasFocus(key === "Escape" ? "[aria-label='Edit s2']" : "[data-step=s2]");
    }
    await says('"notes.txt"');
    assert.doesNotMatch(await page.locator("[data-step=s2]").textContent(), /todo.txt/);
    await tabTo(button("Approve and run"));
    await page.keyboard.press("Enter");
    await runIs("succeeded");
    await hasFocus("main");
    await tabTo(page.locator("[data-step=s1]").getByText("Output"));
    await page.keyboard.press("Enter");
    assert.match(await page.locator("[data-step=s1] table").textContent(), /<b id=injected>bold/);
    assert.equal(await page.locator("#injected, main img").count(), 0);
    await inspect("run");
  });

  test("an agent's run is found in the inbox, and survives a reload, a question and a doubt", async () => {
    await submit([
      { id: "slow", tool: "m__peek", args: { until: resolve("open") } },
      { id: "asks", tool: "m__peek", args: { text: { $ask: "Which <i>word</i>?" } }, needs: ["slow"] },
      { id: "dies", tool: "m__die", needs: ["asks"] },
    ]);
    await page.getByRole("link", { name: "Inbox 1" }).click();
    await inspect("inbox");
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
    await hasFocus("[tabindex]");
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
    await page.reload();
    await button("Allow 2 of 3 calls").waitFor();
    await inspect("changes");
    await press("Allow 2 of 3 calls");
    await runIs("succeeded");
    await says("a person left out 1 of its 3 calls");
    assert.deepEqual(
      readFileSync("m.log", "utf8")
        .match(/done \d/g)
        .sort(),
      ["done 1", "done 3"],
    );
  });

  test("on a phone, Approve comes after the arguments, the whole menu is in sight, and 200 steps fit", async () => {
    const step = (_, at) => ({ id: `s${at}`, tool: "pick", args: { value: at < 10 ? at : { $from: `s${at - 10}` } } });
    await page.setViewportSize({ width: 390, height: 700 });
    await page.goto(`${url}/#/runs/${await submit(Array.from({ length: 200 }, step))}`);
    await page.getByRole("link", { name: "Inbox 1" }).waitFor();
    const [first, last, approval] = await Promise.all(
      [page.locator("[data-step=s0] dl"), page.locator("[data-step=s199]"), button("Approve and run")].map((one) =>
        one.boundingBox(),
      ),
    );
    assert(first.y < 700 && approval.y > last.y);
    assert(
      await page
        .locator("nav a")
        .evaluateAll((all) => all.every((one) => one.getBoundingClientRect().right <= innerWidth)),
    );
    await press("Approve and run");
    await runIs("succeeded");
    await page.getByText("Graph", { exact: true }).click();
    await page.locator(".node[data-status=succeeded]").nth(199).waitFor();
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  test("the catalog is searched, and names the source that did not start", async () => {
    await page.getByRole("link", { name: "Tools" }).click();
    await page.locator(".notice", { hasText: "broken" }).waitFor();
    await page.getByLabel("Search the tools").fill("replace text in a file");
    await page.locator(".list li:first-child", { hasText: "replace_in_files" }).click();
    await inspect("tools");
    await page.getByLabel("Search the tools").fill("zebra qwxz");
    await says("No tool fits these words");
  });

  test("a checklist appears live, and one that was revised and finished is told so", async () => {
    await page.getByRole("link", { name: "Checklists" }).click();
    const list = (status, ...steps) => ({
      plan: steps.map((step, at) => ({ step, status: at && status === "in_progress" ? "pending" : status })),
    });
    await gate("task-planning", list("in_progress", "Tidy <b>up</b>"));
    await page.locator("[data-state=active]", { hasText: "Tidy <b>up</b>" }).waitFor();
    await gate("task-planning", list("in_progress", "Tidy <b>up</b>", "Sweep"));
    await gate("task-planning", list("completed", "Tidy <b>up</b>", "Sweep"));
    await page.locator("[data-state=completed]", { hasText: "Sweep" }).waitFor();
    await page.getByText("Earlier versions: 1").click();
    await says("replaced by a later version");
    assert.equal(await page.locator("[data-item=in_progress]").count(), 0);
  });
});
