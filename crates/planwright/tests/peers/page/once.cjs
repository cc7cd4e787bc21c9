// A decision counts once, and only for what it was about, however it is pressed and whatever the network does.

const assert = require("node:assert/strict");
const { existsSync, readFileSync } = require("node:fs");
const { test } = require("node:test");
const { url, person, send, submit, browse } = require("./browser.cjs");

const read = (name) => (existsSync(name) ? readFileSync(name, "utf8") : "");
const runs = async () => (await send("/api/v1/runs?limit=500")).runs;
const append = (path) => [{ id: "a", tool: "append_file", args: { path, content: "x" } }];
/** It has its effect, and is then killed. */
const dying = (path) => ({ argv: ["sh", "-c", `echo "$0" >> ${path}; kill -9 $$`, { $item: "" }] });

browse(async ({ page, button, press, runIs }) => {
  await page.goto(`${url}/#token=${person}`);
  const says = (text) => page.getByText(text).first().waitFor();
  const open = async (address) => {
    await page.goto("about:blank");
    await page.goto(`${url}/#/${address}`);
  };
  /** Plans an append, lets `decide` press, and sees one run that has appended once. */
  const decidesOnce = async (name, decide) => {
    const before = (await runs()).length;
    await open("");
    await page.getByLabel("Request").fill(`append "x" to ${name}`);
    await press("Plan");
    await decide();
    await runIs("succeeded");
    assert.deepEqual([(await runs()).length - before, read(name).trim()], [1, "x"]);
  };
  /** The server acts on the next such request, and the page never hears. */
  const loseReply = (pattern) => page.route(pattern, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  /** Holds the next such request back until the function that it gives is called. */
  const delay = async (pattern) => {
    const { promise, resolve } = Promise.withResolvers();
    await page.route(pattern, (route) => promise.then(() => route.continue()), { times: 1 });
    return resolve;
  };
  const centre = async (control) => {
    await control.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await control.boundingBox();
    return [x + width / 2, y + height / 2];
  };

  test("a double click makes one run", () =>
    decidesOnce("double.txt", async () => {
      const [release, place] = [await delay("**/runs/*/brief?"), await centre(button("Approve and run"))];
      const isLeaving = page.waitForRequest("**/runs/*/brief?");
      await page.mouse.dblclick(...place);
      await isLeaving;
      // The plan stays on the screen until its run has loaded.
      const repeated = page.waitForResponse("**/approve");
      await page.mouse.click(...place);
      assert.equal((await repeated).status(), 200);
      release();
    }));

  test("a key that is held makes one run", () =>
    decidesOnce("held.txt", async () => {
      await button("Approve and run").focus();
      const release = await delay("**/runs/*/view?*");
      for (const _ of Array(20)) await page.keyboard.down("Enter");
      release();
      await page.keyboard.up("Enter");
    }));

  for (const lost of ["runs", "approve"]) {
    test(`a press after the reply to ${lost} was lost makes one run, even after a look at the inbox`, () =>
      decidesOnce(`lost-${lost}.txt`, async () => {
        await loseReply(`**/${lost}`);
        await press("Approve and run");
        await says("No reply came");
        await page.getByRole("link", { name: /Inbox/ }).click();
        await page.getByRole("heading", { name: "Inbox" }).waitFor();
        await page.getByRole("link", { name: "New" }).click();
        await press("Approve and run");
      }));
  }

  test("a rejection while the approval is on its way decides nothing", () =>
    decidesOnce("slow.txt", async () => {
      const release = await delay("**/runs");
      await press("Approve and run");
      await press("Reject");
      release();
    }));

  test("a rejection after a lost approval is told that the approval stands", () =>
    decidesOnce("late.txt", async () => {
      await loseReply("**/approve");
      await press("Approve and run");
      await says("No reply came");
      await press("Reject");
      await says("and it stands");
      await page.getByRole("link", { name: "See the run" }).click();
    }));

  for (const [elsewhere, fate, effect] of [
    ["approve", "was approved", "x"],
    ["cancel", "was withdrawn", ""],
  ]) {
    test(`a correction of a plan that ${fate} meanwhile does not run`, async () => {
      const run = await submit(append(`${elsewhere}.txt`));
      await open(`runs/${run}`);
      await page.getByRole("link", { name: "Edit" }).click();
      await button("Edit a").waitFor();
      await send(`/api/v1/runs/${run}/${elsewhere}`, {}, person);
      await says("cannot take its place");
      await page.reload();
      await press("Approve and run");
      await says(`The original plan ${fate} meanwhile`);
      await open(`runs/${run}`);
      await runIs(effect ? "succeeded" : "cancelled");
      assert.deepEqual([(await runs())[0].run, read(`${elsewhere}.txt`).trim()], [run, effect]);
    });
  }

  test("a correction takes the place of its original", async () => {
    const run = await submit(append("replaced.txt"));
    await open(`edit/${run}`);
    await press("Approve and run");
    await runIs("succeeded");
    assert.equal((await send(`/api/v1/runs/${run}`)).status, "cancelled");
  });

  const inDoubt = async (steps, calls) => {
    const run = await submit(steps);
    await open(`runs/${run}`);
    await press("Approve and run");
    for (const call of calls) await row(call).waitFor();
    await runIs("waiting");
    return run;
  };
  const row = (call) => page.locator(`[data-call="${call}"]:not(.settled)`);

  test("pressing twice on one element in doubt leaves the others alone", async () => {
    const steps = [{ id: "each", tool: "shell_command", for_each: ["a", "b", "c", "d"], args: dying("each.txt") }];
    const run = await inDoubt(steps, ["each[0]", "each[1]", "each[2]", "each[3]"]);
    const first = await page.locator("[data-call]").evaluateAll((all) => all.map((one) => one.dataset.call));
    for (const [nth, name, said] of [
      [0, "It was done", "Settled as done"],
      [1, "Call it again", "Called again"],
    ]) {
      const place = await centre(button(name, row(first[nth])));
      await page.mouse.dblclick(...place);
      await says(said);
      if (nth === 1) await page.locator("[data-call]").nth(4).waitFor();
      await page.mouse.click(...place);
    }
    for (const call of first.slice(1)) await press("It failed", row(call));
    await runIs("failed");
    const { elements } = (await send(`/api/v1/runs/${run}`)).steps[0];
    const fates = first.map((call) => elements[call.match(/\d/)[0]]).map((one) => `${one.status} ${one.attempts}`);
    assert.deepEqual(fates, ["succeeded 1", "failed 2", "failed 1", "failed 1"]);
  });

  const killed = { id: "send", tool: "shell_command", args: { exec: "echo x >> sent.txt; kill -9 $$" } };
  const noting = (path, from) => ({ id: "note", tool: "write_file", args: { path, content: from } });

  test("an output that a later step cannot read is questioned while it can be mended", async () => {
    await inDoubt([killed, noting("id.txt", { $from: "send", path: "/id" })], ["send"]);
    const output = page.getByLabel("Its output, if it was done");
    for (const [typed, warning] of [
      ["", "none is given"],
      ['{"id": 7', "starts as JSON"],
      ['{"di": 7}', "nothing is at `/id`"],
    ]) {
      await output.fill(typed);
      await press("It was done");
      await says(warning);
    }
    await output.fill('{"id": 7}');
    await press("It was done");
    await runIs("succeeded");
    assert.equal(read("id.txt"), "7");
  });

  test("a person can settle a doubt against the warning", async () => {
    await inDoubt([killed, noting("never.txt", { $from: "send", path: "/id" })], ["send"]);
    await press("It was done");
    await press("Settle it anyway");
    await runIs("failed");
  });
});
