// How soon the page shows what has happened, and that it rests when nothing does.

import { expect } from "@playwright/test";

import { draws } from "../tests/spy";
import { test } from "../tests/workspace";

declare global {
  var delays: number[];
}

function summary(times: number[]): string {
  const at = (share: number): string => times.toSorted((a, b) => a - b)[Math.round((times.length - 1) * share)].toFixed(0);
  return `median ${at(0.5)} ms, p95 ${at(0.95)} ms, of ${times.length}`;
}

for (const gpu of ["none", "webgl2", "webgpu"] as const) {
  test(`100 members, scene: ${gpu}`, async ({ workspace, openPage }) => {
    const page = await openPage(gpu);
    if (gpu === "none") await page.addInitScript(() => localStorage.setItem("look", "list-only"));
    const load = workspace.load(100, { rate: 75, seconds: 19 });
    const goal = await load.started;
    await workspace.visit(page, `/goals/${goal}`);
    await expect(page.locator(".studio")).toHaveAttribute("data-renderer", gpu);
    await page.waitForTimeout(3_000);

    // Each note holds the time at which it was sent, so a delay includes its request and its commit.
    await page.evaluate(() => {
      const seen = new Set<string>();
      globalThis.delays = [];
      const lists = document.querySelector(".lists")!;
      new MutationObserver((changes) => {
        for (const node of changes.flatMap((change) => [...change.addedNodes])) {
          const sent = node.textContent?.match(/sent (\d{13})/)?.[1];
          if (sent && !seen.has(sent) && seen.add(sent)) delays.push(Date.now() - Number(sent));
        }
      }).observe(lists, { childList: true, subtree: true });
    });
    const [first, began] = [(await workspace.act(goal, "note", { text: "Start" })).seq, Date.now()];
    let last = first;
    for (let note = 0; note < 100; note++) {
      last = (await workspace.act(goal, "note", { text: `sent ${Date.now()}` })).seq;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    const rate = ((last - first) * 1_000) / (Date.now() - began);
    console.log(`  commit to DOM at ${rate.toFixed(0)} events a second: ${summary(await page.evaluate(() => delays))}`);

    await load.finished;
    await page.waitForTimeout(2_000);
    const selections = await page.evaluate(async () => {
      const [links, times] = [[...document.querySelectorAll<HTMLElement>(".moments a")].slice(0, 60), [] as number[]];
      for (const link of links) {
        const [was, began] = [document.querySelector(".inspector")?.textContent, performance.now()];
        link.click();
        // A timer that is set in a frame's callback fires once that frame is painted.
        await new Promise(requestAnimationFrame);
        await new Promise((resolve) => setTimeout(resolve));
        if (document.querySelector(".inspector")?.textContent === was) throw new Error("the inspector has not changed");
        times.push(performance.now() - began);
        await new Promise((resolve) => setTimeout(resolve, 150));
      }
      return times;
    });
    console.log(`  selection to painted inspector: ${summary(selections)}`);
    if (gpu === "none") return;
    await page.waitForTimeout(1_500);
    const before = await draws(page);
    await page.waitForTimeout(10_000);
    console.log(`  frames drawn in 10 idle seconds: ${(await draws(page)) - before}`);
  });
}
