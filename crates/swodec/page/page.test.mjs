// Uses reports in Chromium. SWODEC is the program, and CHROMIUM the browser if that is not on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const data = (name) => resolve("../../../testdata", name);
const DEMO = ["--elf", data("demo.elf"), "--clock", "72M", data("demo.bin")];
const HUNTS = ["--elf", data("hunts.elf"), "--clock", "72M", "--ram", `${data("hunts.ram")}@0x20000000`, data("hunts.bin")];

const folder = mkdtempSync(join(tmpdir(), "swodec-page-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs `use` on the report, and fails if the page logs anything or loads anything. */
async function onReport(flags, options, use) {
  const file = join(folder, "report.html");
  execFileSync(resolve(process.env.SWODEC), ["report", "--force", "-o", file, ...flags], { stdio: "ignore" });
  const page = await browser.newPage(options);
  const trouble = [];
  const url = pathToFileURL(file).href;
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error));
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  page.setDefaultTimeout(10_000);
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(trouble, []);
}

function capture(bytes) {
  writeFileSync(join(folder, "capture.bin"), Buffer.from(bytes));
  return [join(folder, "capture.bin")];
}

/** The first and the last second that the timeline shows. */
async function shown(page) {
  const [length, unit, , from] = (await page.locator("#timeline output").textContent()).split(" ");
  return [Number(from), Number(from) + length * { s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9 }[unit]];
}

const picture = (page) => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());

test("a finding leads to its moment by keyboard, where the marks say what they are", () =>
  onReport(HUNTS, {}, async (page) => {
    await page.locator("article", { hasText: "priority inversion" }).locator("a.moment").focus();
    await page.keyboard.press("Enter");
    // The simulated inversion lasts from 92 ms to 97.8 ms.
    const [from, to] = await shown(page);
    assert.ok(0.08 < from && from < 0.092 && 0.0978 < to && to < 0.11);
    const box = await page.locator("canvas").boundingBox();
    assert.ok(box.y >= 0 && box.y < 300);
    const tips = [];
    for (let y = 30; y < box.height; y += 11) {
      await page.mouse.move(box.x + (box.width + 210) / 2, box.y + y);
      tips.push(await page.locator(".tip").textContent());
    }
    assert.ok(tips.includes("comms at 0.092006 s: 5.56 ms"), tips.join("|"));
  }));

test("the keys, the buttons, the wheel and dragging zoom and pan", () =>
  onReport(DEMO, {}, async (page) => {
    const [whole, start] = [await shown(page), await picture(page)];
    await page.locator("canvas").press("+");
    const zoomed = await shown(page);
    assert.ok(zoomed[0] > whole[0] && zoomed[1] < whole[1]);
    assert.notEqual(await picture(page), start);
    await page.keyboard.press("ArrowRight");
    assert.ok((await shown(page))[0] > zoomed[0]);
    await page.getByRole("button", { name: "Show all" }).click();
    assert.equal(await picture(page), start);

    await page.locator("canvas").hover();
    await page.mouse.wheel(0, -100);
    await page.waitForFunction(() => !document.querySelector("output").value.endsWith(" 0.000000 s"));
    const [before] = await shown(page);
    await page.mouse.down();
    await page.locator("canvas").hover({ position: { x: 400, y: 50 } });
    await page.mouse.up();
    assert.ok((await shown(page))[0] > before);
  }));

test("a table sorts by the figures, and not by their text", () =>
  onReport(DEMO, {}, async (page) => {
    const names = () => page.locator("#exceptions tbody td:first-child").allInnerTexts();
    // Their shortest runs take 152 us, 12.5 us and 556 ns.
    const longestFirst = ["ADC_IRQHandler", "USART1_IRQHandler", "SysTick_Handler"];
    const button = page.locator("#exceptions").getByRole("button", { name: /^min/ });
    await button.press("Enter");
    assert.deepEqual(await names(), longestFirst);
    await button.click();
    assert.deepEqual(await names(), longestFirst.toReversed());
  }));

test("the console can be searched, and its text stays text", () => {
  const lines = ["boot", "<img src=x onerror=alert(1)></script>", "Boot again"];
  const bytes = [...Buffer.from(`${lines.join("\n")}\n`)].flatMap((byte) => [0x01, byte, 0x10]);
  return onReport(capture(bytes), {}, async (page) => {
    const visible = () => page.locator(".console li:visible span").allInnerTexts();
    assert.deepEqual(await visible(), lines);
    await page.getByRole("searchbox").fill("BOOT");
    assert.deepEqual(await visible(), ["boot", "Boot again"]);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("the tables can be read without JavaScript", () =>
  onReport(DEMO, { javaScriptEnabled: false }, async (page) => {
    assert.match(await page.locator("#exceptions tbody").innerText(), /SysTick_Handler\s+15\s+248/);
    assert.equal(await page.locator("button:visible, input:visible").count(), 0);
  }));

test("it fits a narrow window, follows a dark theme, and prints on white", () =>
  onReport(DEMO, { viewport: { width: 360, height: 700 }, colorScheme: "dark" }, async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    assert.notEqual(await background(), "rgb(255, 255, 255)");
    await page.emulateMedia({ media: "print" });
    assert.equal(await background(), "rgb(255, 255, 255)");
    assert.equal(await page.locator(".controls:visible").count(), 0);
  }));

test("an empty capture says why, and how to get each section", () =>
  onReport(capture([]), {}, async (page) => {
    assert.match(await page.locator("article").innerText(), /No byte arrived/);
    assert.match(await page.locator("#profile").innerText(), /--trace pc/);
  }));

test("in a long capture, a finding leads from the overview into the detail", () => {
  // SysTick runs for 5 cycles in every 100, and once for 90. Each packet has a timestamp.
  const tick = (length) => [0x0e, 0x0f, 0x10, 0xc0, 95, 0x0e, 0x0f, 0x20, 0xc0, length];
  const bytes = Array.from({ length: 400_000 }, (_, count) => tick(count === 100_000 ? 90 : 5)).flat();
  return onReport([...capture(bytes), "--clock", "1M"], {}, async (page) => {
    assert.match(await page.locator("#timeline").innerText(), /overview/);
    const tip = async () => {
      const box = await page.locator("canvas").boundingBox();
      await page.locator("canvas").hover({ position: { x: (box.width + 210) / 2, y: 38 } });
      return page.locator(".tip").textContent();
    };
    assert.equal(await tip(), "Only the overview is kept here.");
    await page.locator("article", { hasText: "slowest" }).locator("a.moment").click();
    assert.equal(await tip(), "SysTick at 10.000095 s: 90.00 us");
  });
});
