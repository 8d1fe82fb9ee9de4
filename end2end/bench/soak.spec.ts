// Memory over a long run, while the viewer goes from scale to scale.

import { expect } from "@playwright/test";

import { test } from "../tests/workspace";

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);

test(`${MINUTES} minutes with 100 members`, async ({ workspace, openPage }) => {
  const page = await openPage("webgl2", { viewport: { width: 1200, height: 700 } });
  const goal = await workspace.load(100, { rate: 5, seconds: MINUTES * 60 + 60 }).started;
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.locator(".studio")).toHaveAttribute("data-renderer", "webgl2");
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const began = Date.now();
  for (let minute = 1; minute <= MINUTES; minute++) {
    for (const [index, scale] of ["Work", "Evidence", "Team"].entries()) {
      await page.getByRole("navigation", { name: "Scale" }).getByText(scale).click();
      await page.waitForTimeout(began + (minute - 1) * 60_000 + [28_000, 54_000, 60_000][index] - Date.now());
    }
    await devtools.send("HeapProfiler.collectGarbage");
    const { metrics } = await devtools.send("Performance.getMetrics");
    const [heap, nodes] = ["JSHeapUsedSize", "Nodes"].map((wanted) => metrics.find(({ name }) => name === wanted)!.value);
    const bytes = async (module: string): Promise<number> => (await (await import(module)).default()).memory.buffer.byteLength;
    const beside = (name: string): string => new URL(name, page.workers()[0].url()).href;
    const wasm = (await page.evaluate(bytes, beside("app.js"))) + (await page.workers()[0].evaluate(bytes, beside("painter-webgl2.js")));
    console.log(`  minute ${minute}: JS heap ${(heap / 1e6).toFixed(1)} MB, wasm memory ${(wasm / 1e6).toFixed(1)} MB, ${nodes} DOM nodes`);
  }
});
