// What runs is what the page showed, with the values that the person meant.

const assert = require("node:assert/strict");
const { existsSync, writeFileSync } = require("node:fs");
const { test } = require("node:test");
const { person, send, submit, read, write, browse } = require("./browser.cjs");

browse(({ page, press, runIs, field, says, open, plan, approve, shownRun }) => {
  test("a series of edits that fails changes nothing", async () => {
    writeFileSync("kept.txt", "precious");
    await plan("read kept.txt");
    await press("Edit s1");
    await field("Tool").fill("write_file");
    await field("path").fill("other.txt");
    await field("head").fill("ten");
    await press("Apply");
    await says("cannot be `ten`");
    await press("Approve and run");
    await page.locator(".decision", { hasText: "cannot be `ten`" }).waitFor();
    await field("head").press("Escape");
    await says("What you typed for s1 is not used");
    await says("only reads");
    await approve();
    const { steps } = await shownRun();
    assert.deepEqual([steps[0].tool, steps[0].output], ["read_file", "precious"]);
  });

  test("an approval names the view that was drawn, and is refused once the plan is another", async () => {
    const run = await submit([write("stale.txt", { $ask: "What?" })]);
    await page.route("**/events", () => {});
    await open(`runs/${run}`);
    await field("What?").waitFor();
    await send(`/api/v1/runs/${run}/answer`, { step: "w", value: "unseen" }, person);
    await press("Approve and run");
    await says("not the one that was shown");
    await page.unroute("**/events");
    await says('"unseen"');
    await approve();
  });

  test("using a run again keeps each input that is not changed", async () => {
    const inputs = {
      to: { type: "string", default: "all staff" },
      note: { type: "string", default: "usual" },
      code: { default: 1 },
      body: { type: "string", default: "" },
      count: { type: "integer", default: 1 },
    };
    const parts = Object.keys(inputs).flatMap((name) => [{ $input: name }, "|"]);
    const given = { to: "kim", note: "", code: "007", body: "a\r\nb", count: JSON.rawJSON("9007199254740993") };
    const { run } = await send("/api/v1/runs", {
      plan: { inputs, steps: [write("again.txt", { $text: parts })] },
      inputs: given,
    });
    await open(`runs/${run}`);
    await approve();
    await page.getByRole("link", { name: "Use again" }).click();
    await field("to").fill("lee");
    await approve();
    assert.equal(read("again.txt"), "lee||007|a\r\nb|9007199254740993|");
  });

  test("a value that was set outlives a swap, or the page says that it does not", async () => {
    await plan('write "hello" to first.txt');
    await press("Edit s1");
    await field("path").fill("second.txt");
    await field("content").fill("mine");
    await page.keyboard.press("Enter");
    await says('"mine"');
    await press("Edit s1");
    await field("Tool").fill("make_folder");
    await press("Apply");
    await says("Your value for content of s1 is not used");
    await approve();
    assert(existsSync("second.txt") && !existsSync("first.txt"));
  });

  test("what is typed is drawn before it runs, whether the editor is folded or left open", async () => {
    await open(`edit/${await submit([write("folded.txt", "old")])}`);
    await press("Edit w");
    await field("content").fill("folded");
    await press("Edit w");
    await says('"folded"');
    await press("Edit w");
    await field("path").fill("open.txt");
    await press("Approve and run");
    await says("What you typed is now in the plan");
    await says('"open.txt"');
    assert(!existsSync("open.txt"));
    await approve();
    assert.equal(read("open.txt"), "folded");
  });

  test("a plan is not approved under other words", async () => {
    await plan('write "hello" to before.txt');
    await says('"before.txt"');
    await field("Request").fill('write "hello" to after.txt');
    await press("Approve and run");
    await says("not for the request as it now reads");
    await press("Plan");
    await approve();
    assert(existsSync("after.txt") && !existsSync("before.txt"));
  });

  const find = { id: "s1", tool: "m__peek", args: { text: '{"id": "C-42"}' } };
  for (const place of ["edit", "runs"]) {
    test(`under #/${place}, an answer takes an output, and a wrong reference is an error`, async () => {
      await open(`${place}/${await submit([find, write(`${place}.txt`, { $ask: "Which?" })])}`);
      await field("Which?").fill("@s3");
      await press("Answer");
      await says("no step `s3`");
      await field("Which?").fill("@s1/id");
      await press("Answer");
      await says("from s1/id");
      await approve();
      assert.equal(read(`${place}.txt`), "C-42");
    });

    test(`under #/${place}, an answer keeps its lines and its plain @`, async () => {
      await open(`${place}/${await submit([write({ $ask: "Where?" }, { $ask: "What?" })])}`);
      await field("Where?").fill(`@@${place}`);
      await field("What?").fill("one\ntwo");
      await page.getByRole("button", { name: "Answer" }).first().click();
      await says(`"@${place}"`);
      // The answers are sent in turn, and the page may draw the first while the second is on its way.
      await field("What?").waitFor({ state: "detached" });
      await approve();
      assert.equal(read(`@${place}`), "one\ntwo");
    });
  }

  test("once a run waits, an answer takes the output of a finished step", async () => {
    await open(`runs/${await submit([find, { ...write("late.txt", { $ask: "Which?" }), needs: ["s1"] }])}`);
    await press("Approve and run");
    await says("The run asks");
    await field("Which?").fill("@s1/id");
    await press("Answer");
    await runIs("succeeded");
    assert.equal(read("late.txt"), "C-42");
  });

  test("one wrong answer among several holds back no other, and can be mended", async () => {
    const args = { n: { $ask: "How many?" }, t: { $ask: "Which word?" } };
    await open(`runs/${await submit([{ id: "a", tool: "m__take", args }])}`);
    await field("How many?").fill("ten");
    await field("Which word?").fill("otter");
    await press("Approve and run");
    await says("cannot be `ten`");
    await says('"otter"');
    await field("How many?").fill("10");
    await press("Answer");
    await field("How many?").waitFor({ state: "detached" });
    await approve();
    assert.deepEqual((await shownRun()).steps[0].output, { n: 10, t: "otter" });
  });

  test("a file that is at stake is named, and a retry is shown before it runs", async () => {
    writeFileSync("stake.txt", "precious");
    const late = { id: "r", tool: "read_file", args: { path: "missing.txt" }, needs: ["w"] };
    await open(`runs/${await submit([write("stake.txt", "new"), late])}`);
    await says(/replaces stake.txt \(8 bytes\)/i);
    await press("Approve and run");
    await runIs("failed");
    writeFileSync("stake.txt", "mine");
    writeFileSync("missing.txt", "here");
    await press("Retry what failed");
    await says("A retry runs r.");
    await approve();
    assert.equal(read("stake.txt"), "mine");
  });

  test("a search names the files that it passed over", async () => {
    writeFileSync("id_rsa", "needle");
    await open(`runs/${await submit([{ id: "s", tool: "search_files", args: { pattern: "needle" } }])}`);
    await approve();
    await page.locator(".answer").getByText("Files that were not searched").click();
    await says("id_rsa: ");
  });

  test("the inbox tells what a plan does, whatever its title", async () => {
    const steps = [{ id: "a", tool: "delete_files", args: { paths: ["kept.txt"] } }];
    await send("/api/v1/runs", { plan: { request: "list the files", steps } });
    await open("inbox");
    assert.match(await page.getByRole("link", { name: /list the files/ }).textContent(), /destructive.*delete_files/);
  });
});
