// Coming back to earlier work: the history, and the plans that are kept.

const assert = require("node:assert/strict");
const { resolve } = require("node:path");
const { test } = require("node:test");
const { person, send, submit, start, read, peek, browse } = require("./browser.cjs");

browse(({ page, button, field, press, says, follow, runIs, open, plan, approve, pressTwice, inspect }) => {
  const listed = (count) =>
    page.waitForFunction((wanted) => document.querySelectorAll(".list li a").length === wanted, count);

  test("a run whose process is killed is told so, and is not offered again where its tools are missing", async () => {
    await open(`runs/${read("other.run")}`);
    await runIs("running");
    process.kill(Number(read("other.pid")), "SIGKILL");
    await runIs("interrupted");
    await press("Cancel");
    await says("cannot run the plan again");
    assert.equal(await page.getByRole("link", { name: "Use again" }).count(), 0);
  });

  test("a saved plan has a form for its inputs", async () => {
    for (const name of ["Zoë", "Kim"]) {
      await open("plans");
      await follow(/^greet/);
      await press("Approve and run");
      await page.getByRole("alert").getByText("name").waitFor();
      await field("name").fill(name);
      await field("tone").selectOption("warm");
      await says(`creates ${name}.txt`);
      if (name === "Kim") await inspect("saved-plan");
      await approve();
    }
    assert.equal(read("Zoë.txt"), "warm");
  });

  test("the history is searched by words, status, plan and date, all in the address", async () => {
    await open("runs");
    await listed(3);
    await field("Plan").fill("greet");
    await listed(2);
    await field("Words").fill("ZOË");
    await listed(1);
    await says("name: Zoë · tone: warm");
    await field("Status").selectOption("succeeded");
    await field("From").fill("2001-01-01");
    await inspect("history");
    assert.match(page.url(), /plan=greet&words=ZO%C3%8B&status=succeeded&from=2001-01-01$/);
    await page.reload();
    await listed(1);
    await field("To").fill("2001-01-02");
    await says("There are no such runs");
  });

  test("the way back keeps the filter and the place, and a click counts while the list is drawn again", async () => {
    for (const at of Array(55).keys()) await submit([peek("a", at)], { request: `errand ${at}` });
    await start([{ id: "slow", tool: "m__peek", args: { until: resolve("never") } }]);
    await open("runs?words=errand");
    await press("Show older");
    await listed(55);
    const link = page.getByRole("link", { name: /errand 2 / });
    await link.hover();
    const scrolled = await page.evaluate(() => scrollY);
    await page.mouse.down();
    const again = page.waitForResponse(/runs\?.*cursor/);
    await submit([peek("a", 0)]);
    await again;
    await page.mouse.up();
    await runIs("awaiting_approval");
    await page.goBack();
    await listed(55);
    await page.waitForFunction((wanted) => wanted > 1000 && scrollY === wanted, scrolled);
  });

  test("a taught plan can be seen and forgotten", async () => {
    await plan('write "hello" to taught.txt');
    await approve();
    await follow("Plans");
    await page.getByText('write "hello" to taught.txt').click();
    await inspect("plans");
    await pressTwice(button("Forget it"), /memory\/\d+$/);
    await says("Forgot");
    assert.equal((await send("/api/v1/memory?query=taught", undefined, person)).total, 0);
  });

  test("a lost server is told of only until it is back", async () => {
    await page.route("**/api/**", (route) => route.abort());
    await open("inbox");
    await says("Trying again");
    await page.unroute("**/api/**");
    await listed(50);
    await page.getByText("does not answer").first().waitFor({ state: "detached" });
  });
});
