// Prints the time from opening an address in a new document until an element is there and has been painted.

const { execSync } = require("node:child_process");
const { chromium } = require("playwright-core");

const [url, token, address, drawn] = process.argv.slice(2);

async function main() {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  const [page, times] = [await browser.newPage(), []];
  await page.goto(`${url}/#token=${token}`);
  for (const _ of Array(5)) {
    await page.goto("about:blank");
    await page.goto(`${url}/#/${address}`, { waitUntil: "commit" });
    const painted = (selector) =>
      new Promise((resolve) => {
        const look = () =>
          document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
        requestAnimationFrame(look);
      });
    times.push(Math.round(await page.evaluate(painted, drawn)));
  }
  await browser.close();
  times.sort((one, other) => one - other);
  console.log(`median ${times[2]} ms, worst ${times[4]} ms`);
}

main();
