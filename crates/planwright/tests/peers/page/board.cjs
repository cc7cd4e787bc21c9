// A coding run as a board. Its agent writes `bad` unless a note tells it otherwise, and waits for the file `go`.

const assert = require("node:assert/strict");
const { writeFileSync } = require("node:fs");
const { test } = require("node:test");
const { runs, read, browse } = require("./browser.cjs");

browse(({ page, button, field, press, says, runIs, open, pressTwice, inspect }) => {
  const cardIn = (column, title) => page.getByRole("region", { name: column }).getByRole("button", { name: title });

  test("a task is watched, retried with a note, sent back and accepted", async () => {
    await open(`runs/${(await runs())[0].run}`);
    await cardIn("To do", "Export").waitFor();
    await press("Approve and run");
    await cardIn("At work", "Export").click();
    await page.getByRole("log").getByText("reading <b>the code</b>").waitFor();
    writeFileSync("log/go", "");
    await cardIn("Needs you", "Export").getByText("failed").waitFor();
    await page.getByRole("log").getByText("bad is here").waitFor();

    await field("A note for the agent").fill("Use semicolons.");
    await press("Retry with the note");
    await pressTwice(button("Approve and retry"), /tasks$/);
    await page.locator("[data-change='+']", { hasText: "+semicolons" }).waitFor();
    await field("A note for the agent").fill("Add a header.");
    await press("Accept and merge");
    await says("The note would not reach the agent");
    await inspect("board");
    await pressTwice(button("Send back with the note"), /answer$/);
    await page.locator("[data-change='+']", { hasText: "+header" }).waitFor();
    await pressTwice(button("Accept and merge"), /answer$/);
    await runIs("succeeded");
    await cardIn("Done", "Export").waitFor();
    assert.equal(read("log/calls"), "Export\n".repeat(4));
  });
});
