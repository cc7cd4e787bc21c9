// A run opens on its answer or its failure, shows what each call was given, and can be put right.

const assert = require("node:assert/strict");
const { existsSync, writeFileSync } = require("node:fs");
const { test } = require("node:test");
const { start, read, write, peek, browse } = require("./browser.cjs");

browse(({ page, button, field, press, says, runIs, open, approve, pressTwice, inspect }) => {
  async function downloaded(name) {
    const download = page.waitForEvent("download");
    await press(name);
    return read(await (await download).path());
  }

  test("records are a table that sorts, and no cell of its download is a formula", async () => {
    const records = [
      { name: "=1+1", amount: 10, "@note": 'say "hi"' },
      { name: " +cmd", amount: -2.5 },
      { name: "Zoë <b>", amount: JSON.rawJSON("9007199254740993"), "@note": "a;=b" },
      { name: "-x", amount: 9 },
    ];
    await open(`runs/${await start([peek("find", { result: records })])}`);
    const amounts = () => page.locator(".answer td:nth-child(2)").allTextContents();
    await press("amount");
    assert.deepEqual(await amounts(), ["-2.5", "9", "10", "9007199254740993"]);
    await press("amount");
    assert.equal((await amounts())[0], "9007199254740993");
    await inspect("table");
    const lines = [
      "name,amount,'@note",
      'Zoë <b>,9007199254740993,"a;=b"',
      `'=1+1,10,"say ""hi"""`,
      "'-x,9,",
      "' +cmd,-2.5,",
    ];
    assert.equal(await downloaded("Download CSV"), `\ufeff${lines.join("\r\n")}\r\n`);
    assert.equal(await downloaded("Download JSON"), JSON.stringify({ result: records }, null, 2));
  });

  test("only the calls of a loop have their records joined", async () => {
    const groups = [{ open: [{ id: 1 }] }, { closed: [{ id: 2 }] }];
    const headings = () => page.locator(".answer th").allTextContents();
    await open(`runs/${await start([peek("groups", groups)])}`);
    await says("2 records");
    assert.deepEqual(await headings(), ["open", "closed"]);
    const pages = [1, 2].map((id) => JSON.stringify({ rows: [{ id }] }));
    await open(
      `runs/${await start([{ id: "each", tool: "m__peek", for_each: pages, args: { text: { $item: "" } } }])}`,
    );
    await says("2 records");
    assert.deepEqual(await headings(), ["id"]);
  });

  test("a long text has a jump to its end and a download, and JSON has lines", async () => {
    const text = `${"a line of the log\n".repeat(20_000)}the last line`;
    writeFileSync("long.txt", text);
    await open(
      `runs/${await start([{ id: "r", tool: "read_file", args: { path: "long.txt" } }, peek("j", { a: { b: 1 } })])}`,
    );
    await press("Jump to the end");
    const end = page.locator(".answer pre", { hasText: "the last line" });
    assert(await end.evaluate((one) => one.scrollTop + one.clientHeight >= one.scrollHeight - 2));
    assert.equal(await page.locator(".answer pre").last().textContent(), JSON.stringify({ a: { b: 1 } }, null, 2));
    const download = page.waitForEvent("download");
    await button("Download").first().click();
    assert.equal(read(await (await download).path()), text);
  });

  test("a failed loop shows each element, and only what failed is retried, with a value corrected", async () => {
    for (const name of ["one", "three", "two"]) writeFileSync(`${name}.txt`, `text of ${name}`);
    const each = {
      id: "each",
      tool: "read_file",
      for_each: ["one", "tow", "three", "four"],
      args: { path: { $text: [{ $item: "" }, { $input: "end" }] } },
    };
    await open(`runs/${await start([each], { inputs: { end: { type: "string", default: ".txt" } } })}`);
    await runIs("failed");
    await says("2 of 4 calls failed, and 2 succeeded");
    const second = page.locator("[data-failed='each[1]']");
    assert.match(await second.textContent(), /Element 2 of 4.*"tow.txt".*tow.txt/s);
    assert.match(await page.locator(".inputs").textContent(), /end".txt"/);
    await page.getByText("4 calls, with their real arguments").click();
    await says("text of three");
    await second.getByText("Correct a value").click();
    await field("path", second).fill("two.txt");
    await inspect("failure");
    writeFileSync("four.txt", "text of four");
    writeFileSync("one.txt", "read again");
    await pressTwice(button("Retry what failed"), /retry$/);
    await says("A retry runs each.");
    await approve();
    assert.equal(
      await page.locator(".answer pre").textContent(),
      ["one", "two", "three", "four"].map((name) => `text of ${name}`).join("\n"),
    );
  });

  test("a long run is summed up, and the count of failures leads to the first", async () => {
    const steps = Array.from({ length: 40 }, (_, at) => ({ id: `s${at}`, tool: at === 33 ? "m__fail" : "m__peek" }));
    await open(`runs/${await start(steps)}`);
    await runIs("failed");
    await button("39 succeeded").waitFor();
    await press("1 failed");
    assert.equal(await page.evaluate(() => document.activeElement.dataset.step), "s33");
  });

  test("an undo shows its changes first, and is refused once they are others", async () => {
    writeFileSync("old.txt", "precious");
    const steps = [write("old.txt", "new"), { ...write("made.txt", "x"), id: "m" }, { id: "s", tool: "m__send" }];
    await open(`runs/${await start(steps)}`);
    await runIs("succeeded");
    await press("Undo…");
    await says("This cannot be taken back: s, 1 call of m__send");
    assert.match(await page.locator(".undo tbody").textContent(), /Put backold.txt/);
    await inspect("undo");
    writeFileSync("made.txt", "mine");
    await press("Undo these changes");
    await page.getByRole("alert").waitFor();
    await page.locator(".undo tr", { hasText: "Keep" }).waitFor();
    assert.equal(read("old.txt"), "new");
    await pressTwice(button("Undo these changes"), /undo\??$/);
    await says("have been taken back");
    assert.deepEqual([read("old.txt"), existsSync("made.txt")], ["precious", true]);
  });
});
