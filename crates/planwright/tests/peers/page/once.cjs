// A decision counts once, and only for what it was about, however it is pressed and whatever the network does.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { person, send, submit, start, runs, read, gate, browse } = require("./browser.cjs");

const append = (path) => [{ id: "a", tool: "append_file", args: { path, content: "x" } }];
/** It has its effect, and is then killed. */
const dying = (path) => ({ argv: ["sh", "-c", `echo "$0" >> ${path}; kill -9 $$`, { $item: "" }] });

browse(({ page, button, press, runIs, says, open, delay, centre, pressTwice, inspect }) => {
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

  test("a double click makes one run", () =>
    decidesOnce("double.txt", () => pressTwice(button("Approve and run"), /\/runs$/)));

  test("a key that is held makes one run", () =>
    decidesOnce("held.txt", async () => {
      await centre(button("Approve and run"));
      await button("Approve and run").focus();
      const release = await delay("**/runs");
      for (const _ of Array(20)) await page.keyboard.down("Enter");
      release();
      await page.keyboard.up("Enter");
    }));

  for (const lost of ["runs", "approve"]) {
    test(`a press after the reply to ${lost} was lost makes one run, even after a reload`, () =>
      decidesOnce(`lost-${lost}.txt`, async () => {
        await loseReply(`**/${lost}`);
        await press("Approve and run");
        await says("No reply came");
        await page.getByRole("link", { name: /Inbox/ }).click();
        await page.getByRole("heading", { name: "Inbox" }).waitFor();
        await page.getByRole("link", { name: "New" }).click();
        await page.reload();
        await press("Approve and run");
      }));
  }

  test("a rejection while the approval is on its way decides nothing", () =>
    decidesOnce("slow.txt", async () => {
      const release = await delay("**/runs");
      await press("Approve and run");
      await button("Reject").click({ force: true });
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

  for (const [name, route, fate] of [
    ["Approve and run", /approve$/, "succeeded"],
    ["Reject", /reject$/, "rejected"],
  ]) {
    test(`${name} on a stored plan counts once`, async () => {
      await open(`runs/${await submit(append(`${fate}.txt`))}`);
      await pressTwice(button(name), route);
      await runIs(fate);
      assert.equal(await page.getByRole("alert").count(), 0);
    });
  }

  test("a second press does not fall on the table that comes next", async () => {
    const asking = (id, needs) => ({ id, tool: "m__send", args: { text: id }, confirm: `about ${id}`, needs });
    await open(`runs/${await start([asking("first", []), asking("second", ["first"])])}`);
    await pressTwice(button("Allow 1 call"), /approve$/);
    await says("about second");
    await pressTwice(button("Reject"), /reject$/);
    await runIs("failed");
    assert.deepEqual(read("m.log").match(/send \w+/g), ["send first"]);
  });

  test("a decision that another has made first is told so", async () => {
    const run = await submit(append("stale.txt"));
    await open(`runs/${run}`);
    const release = await delay("**/reject");
    await press("Reject");
    await send(`/api/v1/runs/${run}/approve`, {}, person);
    await runIs("succeeded");
    release();
    await says("is closed: it was approved");
    await press("Dismiss");
  });

  test("the gate's confirmations count once, and each says how it ended", async () => {
    const { planningId } = await gate("task-planning", { plan: [{ step: "Tidy", status: "in_progress" }] });
    await open("checklists");
    for (const [name, route, ending, status] of [
      ["Allow", /approve$/, "Allowed.", "completed"],
      ["Reject", /reject$/, "Rejected.", "rejected"],
    ]) {
      const called = gate("shell_command", { exec: `rm -f ${name}.txt`, planningId });
      const card = page.locator(".confirmation", { hasText: `${name}.txt` });
      await card.getByText(/It waits for another \d+/).waitFor();
      if (name === "Reject") await inspect("checklists");
      await pressTwice(button(name, card), route);
      await card.getByText(ending).waitFor();
      assert.equal((await called).status, status);
      assert.equal(await button("Allow", card).isVisible(), false);
    }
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
      await pressTwice(button(name, row(first[nth])), /answer$/);
      await says(said);
      if (nth === 1) await page.locator("[data-call]").nth(4).waitFor();
      const settled = page.locator(".settled").nth(nth).getByText(name, { exact: true });
      const { x, y } = await settled.evaluate((one) => one.getBoundingClientRect().toJSON());
      await page.mouse.click(x + 9, y + 9);
    }
    await inspect("doubts");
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

  test("a doubt shows its real arguments, and can be settled after the run was cancelled", async () => {
    const run = await inDoubt(
      [killed, noting("none.txt", "x")].map((step, at) => ({ ...step, needs: at ? ["send"] : [] })),
      ["send"],
    );
    await page.locator(".call", { hasText: "kill -9" }).waitFor();
    await pressTwice(button("Cancel"), /cancel$/);
    await runIs("cancelled");
    assert.equal(await button("Call it again").count(), 0);
    await press("It was done");
    await says("Settled as done");
    const { status, steps } = await send(`/api/v1/runs/${run}`);
    assert.deepEqual([status, ...steps.map((step) => step.status)], ["cancelled", "succeeded", "skipped"]);
  });

  test("a person can settle a doubt against the warning", async () => {
    await inDoubt([killed, noting("never.txt", { $from: "send", path: "/id" })], ["send"]);
    await press("It was done");
    await pressTwice(button("Settle it anyway"), /answer$/);
    await runIs("failed");
  });
});
