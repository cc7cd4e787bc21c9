// Any part of a plan can be changed, and whatever fails on the way, what is submitted is what is drawn.

const assert = require("node:assert/strict");
const { existsSync, writeFileSync } = require("node:fs");
const { test } = require("node:test");
const { person, submit, start, runs, read, write, peek, browse } = require("./browser.cjs");

browse(({ page, button, field, press, says, follow, runIs, open, plan, approve, shownRun, inspect }) => {
  const idle = () => page.locator(".decision [aria-disabled]").first().waitFor({ state: "detached" });
  /** Each step's id, tool and arguments, as the screen has them. */
  const drawn = () =>
    page.locator("[data-step]").evaluateAll((rows) =>
      rows.map((row) => {
        const pairs = [...row.querySelectorAll("dl > div")].map(({ children }) => [
          children[0].textContent,
          JSON.parse(children[1].textContent),
        ]);
        return { id: row.dataset.step, tool: row.querySelector(".tool").textContent, args: Object.fromEntries(pairs) };
      }),
    );

  test("whichever request of a series of edits fails, what is submitted is what is drawn", async () => {
    const steps = [
      { id: "a", tool: "m__peek", args: { text: "one" } },
      { id: "b", tool: "m__peek", args: { text: "two" } },
    ];
    const outcomes = new Set();
    for (let [failing, sent] = [1, Infinity]; failing <= sent + 1; failing += 1) {
      await open(`edit/${await submit(steps)}`);
      for (const id of ["a", "b"]) await press(`Edit ${id}`);
      const [a, b] = ["a", "b"].map((id) => page.getByRole("form", { name: `Step ${id}` }));
      await field("text", a).fill("changed");
      await field("Tool", a).fill("m__wipe");
      await field("seconds", b).fill("0");
      await idle();
      let count = 0;
      const fail = (route) => (++count === failing ? route.abort() : route.continue());
      await page.route(/plans\/(edit|view)$/, fail);
      await press("Move up", b);
      await idle();
      await page.unroute(/plans\/(edit|view)$/, fail);
      if (count < failing) sent = count;
      while (await button("Cancel").count()) await button("Cancel").first().click();

      const [shown, submitted] = [await drawn(), page.waitForRequest("**/runs")];
      await press("Reject");
      const given = (await submitted).postDataJSON().plan.steps;
      assert.deepEqual(
        given.map(({ id, tool, args }) => ({ id, tool, args })),
        shown,
        `request ${failing}`,
      );
      await runIs("rejected");
      outcomes.add(JSON.stringify(shown));
    }
    const whole = [
      { id: "b", tool: "m__peek", args: { text: "two", seconds: 0 } },
      { id: "a", tool: "m__wipe", args: { text: "changed" } },
    ];
    assert.deepEqual(
      [...outcomes],
      [steps, whole].map((one) => JSON.stringify(one)),
    );
  });

  test("steps are added, reordered and dropped, as a revision of the agent's own run", async () => {
    const adding = (id) => ({ id, tool: "append_file", args: { path: "order.txt", content: `${id}\n` } });
    const run = await submit([adding("a"), { ...adding("b"), needs: ["a"] }, { ...adding("c"), needs: ["b"] }]);
    const before = (await runs()).length;
    await open(`runs/${run}`);
    await follow("Edit");
    await press("Edit a");
    await press("Move down");
    await idle();
    await press("Edit c");
    await press("Drop this step");
    await idle();
    await page.getByText("Add a step").click();
    await field("Tool to add").fill("copy_files");
    await field("Its arguments, in words").fill("copy order.txt to copy.txt only if it is empty");
    await press("Add");
    await says("can hold no condition");
    await field("Its arguments, in words").fill("copy order.txt to copy.txt");
    await press("Approve and run");
    await says("The new step is not in the plan");
    await press("Add");
    await says('"copy.txt"');
    await page.reload();
    await approve();
    assert.deepEqual([read("copy.txt"), (await runs()).length, (await shownRun()).run], ["b\na\n", before, run]);
    await says("A person edited the agent's plan");
  });

  test("an edit that was not sent holds back the approval of the original", async () => {
    const run = await submit([write("edited.txt", "theirs")]);
    await open(`runs/${run}`);
    await follow("Edit");
    await press("Edit w");
    await field("content").fill("mine");
    await page.goBack();
    await press("Approve and run");
    await says("Your edits are not in this plan");
    await follow("Edit");
    await press("Discard this draft");
    await page.goBack();
    await approve();
    assert.equal(read("edited.txt"), "theirs");
  });

  test("a file that appears after the plan was drawn is shown before it is replaced", async () => {
    await plan('write "fresh" to late.txt');
    await button("Approve and run").waitFor();
    await idle();
    writeFileSync("late.txt", "precious\n");
    await press("Approve and run");
    await says("Files have changed since");
    await page.locator("[data-change='-']", { hasText: "precious" }).waitFor();
    assert.equal(read("late.txt"), "precious\n");
    await approve();
    assert.equal(read("late.txt").trim(), "fresh");
  });

  test("a step cannot be moved before the one whose output it takes", async () => {
    await open(`edit/${await submit([peek("s1", "x"), write("never.txt", { $from: "s1" })])}`);
    await press("Edit w");
    await press("Move up");
    await says("so it cannot come before it");
  });

  test("texts with values, inputs and a loop's list have fields, with their schema and a picker", async () => {
    const each = { ...write({ $text: [{ $item: "" }, ".txt"] }, { $input: "word" }), for_each: ["one"] };
    const steps = [{ id: "s1", tool: "list_files", args: { path: "names" } }, each];
    await open(`edit/${await submit(steps, { inputs: { word: { type: "string", default: "usual" } } })}`);
    await press("Edit w");
    const values = await Promise.all(["path", "content", "For each"].map((name) => field(name).inputValue()));
    assert.deepEqual(values, ["{{$item}}.txt", "$input/word", '["one"]']);
    await says(/Required, a string\./);
    await field("path").fill("{{$item}}.bak");
    await field("Source of For each").selectOption("from s1");
    await field("Source of content").selectOption("text");
    await field("content").fill("{{$input/word}} of {{$item}}");
    await inspect("editor");
    await press("Apply");
    await says("for each from s1");
    await field("word").fill("copy");
    await press("Approve and run");
    await press("Allow 1 call");
    await runIs("succeeded");
    assert.equal(read("names/ann.bak"), "copy of names/ann");
  });

  test("an argument and a question offer their schema's choices", async () => {
    const args = { pattern: "n.n", path: "names", syntax: { $ask: "Which syntax?" } };
    await open(`edit/${await submit([{ id: "s", tool: "search_files", args }])}`);
    await page.getByRole("radio", { name: "text" }).check();
    await press("Answer");
    await idle();
    await press("Edit s");
    await field("syntax").selectOption("regex");
    await press("Apply");
    await says('"regex"');
  });

  test("a tool's own question offers its candidates", async () => {
    const people = [1, 2].map((id) => ({ id, name: `Ana ${["Li", "Roy"][id - 1]}` }));
    await open(
      `runs/${await start([{ id: "pick", tool: "jq", args: { filter: 'only("person") | .id', input: people } }])}`,
    );
    await page.getByRole("radio", { name: /Ana Roy/ }).check();
    await inspect("question");
    await press("Answer");
    await runIs("succeeded");
    assert.equal(await page.locator(".answer .value").textContent(), "2");
  });

  test("a correction in words gives the difference, and planning again asks before it discards that", async () => {
    writeFileSync("people.csv", "name,age\nAna,30\nBo,20\n");
    await plan("show the rows of people.csv where age is over 25");
    await field("Correct it in words").fill("save it as older.csv");
    await press("Approve and run");
    await says("Your correction is not in the plan");
    await press("Correct");
    await page.locator("[data-change='+']", { hasText: "write_file" }).waitFor();
    await press("Plan");
    await says("discards your corrections");
    assert(!existsSync("older.csv"));
    await approve();
    assert.equal(read("older.csv"), "name,age\nAna,30\n");
  });

  test("unused words stand out", async () => {
    await plan("list the files in names and fax them to Berlin");
    await page.locator(".marked mark", { hasText: "fax" }).waitFor();
    await button("Approve and run the rest").waitFor();
    await inspect("unused-words");
  });

  test("what was typed outlives another screen, a reload, a lost server and a changed token", async () => {
    await plan('write "hello" to kept.txt');
    await press("Edit s1");
    await field("content").fill("mine");
    await follow("History");
    await follow("New");
    await page.reload();
    await idle();

    await page.route("**/api/**", (route) => route.abort());
    await press("Apply");
    await says("The server does not answer");
    await page.unroute("**/api/**");
    await page.evaluate(() => sessionStorage.setItem("planwright-token", "an-old-token"));
    await button("Apply")
      .click({ timeout: 1000 })
      .catch(() => {});
    await says("does not take this token");
    await field("Token").fill(person);
    await press("Sign in");
    await press("Apply");
    await approve();
    assert.equal(read("kept.txt"), "mine");
  });
});
