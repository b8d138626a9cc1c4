// Times a report in Chromium: until it is drawn, and for each step of zooming and panning.
//
// usage: node page.bench.mjs REPORT.html...
// CHROMIUM is the browser, if that is not on the PATH.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** From the whole to a 10,000th of it and back, with steps to both sides on the way. */
const KEYS = [..."+".repeat(23), ..."-".repeat(23)].flatMap((key) => [key, "ArrowRight", "ArrowLeft"]);

/** Runs in the page. Returns each step's milliseconds, up to when its pixels exist. @param {string[]} keys */
async function timeSteps(keys) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
  const times = [];
  for (const [count, key] of [...keys, ...keys].entries()) {
    // A tall timeline draws only the rows in sight, so both of its ends are tried.
    canvas.scrollIntoView(count < keys.length);
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume, 30)));
    const start = performance.now();
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    canvas.getContext("2d")?.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times;
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
});
for (const file of process.argv.slice(2)) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.goto(pathToFileURL(file).href);
  const drawn = await page.evaluate(async () => {
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    return performance.now();
  });
  const steps = (await page.evaluate(timeSteps, KEYS)).sort((a, b) => a - b);
  const [first, median, longest] = [drawn, steps[steps.length >> 1], Math.max(...steps)].map(Math.round);
  console.log(`${file}: drawn in ${first} ms; a step takes ${median} ms, and at most ${longest} ms`);
  await page.close();
}
await browser.close();
