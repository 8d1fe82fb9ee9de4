// Main-thread CPU for a frame of panning, in the real page and in the same page with a baseline as its scene.

import { type Page, expect } from "@playwright/test";
import { fileURLToPath } from "node:url";

import { draws, spyOnPainter } from "../tests/spy";
import { test } from "../tests/workspace";
import { type Scene, inPixi, inSvg } from "./baselines";

const PIXI_BUNDLE = fileURLToPath(new URL("../node_modules/pixi.js/dist/pixi.min.js", import.meta.url));
const MARKS_FOR_EACH_MEMBER = 10;
const ROUNDS = 3;

/** Adds marks that travel between shapes to what the painter holds, and gives the whole scene in pixels. */
function addMarks(count: number): Scene {
  const [INSTANCES, LINES, GLYPHS] = [2, 3, 4];
  const { clientWidth: width, clientHeight: height } = document.querySelector(".frame")!;
  const records = (layer: number, words: number): [Float32Array, Uint32Array][] => {
    const { buffer } = spy.layers[layer];
    const record = (_: unknown, index: number): [Float32Array, Uint32Array] => [new Float32Array(buffer, index * words * 4, words), new Uint32Array(buffer, index * words * 4, words)];
    return Array.from({ length: buffer.byteLength / words / 4 }, record);
  };
  const m = spy.clipFromWorld;
  const screen = ([x, y, z]: Float32Array): [number, number] => [
    ((m[0] * x + m[4] * y + m[8] * z + m[12] + 1) * width) / 2,
    ((1 - m[1] * x - m[5] * y - m[9] * z - m[13]) * height) / 2,
  ];
  const rgb = (packed: number): number => ((packed & 0xff) << 16) | (packed & 0xff00) | ((packed >> 16) & 0xff);
  const instances = records(INSTANCES, 15);

  const glyphs = new Float32Array(count * 12);
  const words = new Uint32Array(glyphs.buffer);
  const marks = Array.from({ length: count }, (_, index) => {
    const [from, to] = [index * 7_919, index * 104_729 + 1].map((pick) => instances[pick % instances.length][0].subarray(0, 3));
    glyphs.set([...from, ...to, performance.now() / 1_000 - 20 - (index % 200), 600, 0, 1], index * 12);
    words.set([1, 0xfff5c856], index * 12 + 10);
    return { from: screen(from), to: screen(to) };
  });
  spy.painter.upload(GLYPHS, new Uint8Array(glyphs.buffer));
  return {
    size: [width, height],
    shapes: instances.map(([floats, ints]) => ({ at: screen(floats), radius: floats[3] > 1.1 ? floats[3] : 44, colour: rgb(ints[12]) })),
    lines: records(LINES, 9).map(([floats, ints]) => ({ from: screen(floats), to: screen(floats.subarray(3)), width: floats[6], colour: rgb(ints[8]) })),
    marks,
  };
}

/** Drags in a circle. The studio gets pointer events; a baseline is called directly, and its labels moved. */
async function pan(seconds: number): Promise<number> {
  const viewport = document.querySelector(".viewport")!;
  const layers = [...document.querySelectorAll<HTMLElement>(".layer")];
  const labels = await import(document.querySelector<HTMLLinkElement>("link[href$='painter.js']")!.href);
  const point = (type: string, [x, y]: [number, number]): boolean =>
    viewport.dispatchEvent(new PointerEvent(type, { pointerId: 1, clientX: 680 + x, clientY: 420 + y, bubbles: true }));
  point("pointerdown", [0, 0]);
  const started = performance.now();
  let frames = 0;
  while (performance.now() - started < seconds * 1_000 || frames < 10) {
    await new Promise(requestAnimationFrame);
    const shift: [number, number] = [Math.round(150 * Math.cos(frames / 9)), Math.round(150 * Math.sin(frames / 9))];
    frames++;
    if (!globalThis.frame) point("pointermove", shift);
    else {
      frame(shift, (frames % 200) / 200);
      for (const layer of layers) labels.shift(layer, 416 + shift[0], 340 + shift[1]);
    }
  }
  point("pointercancel", [0, 0]);
  return frames;
}

async function msForEachFrame(page: Page): Promise<number> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async (): Promise<number> => (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  await page.evaluate(pan, 2);
  const rounds: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const before = await busy();
    const frames = await page.evaluate(pan, 1.5);
    rounds.push((((await busy()) - before) * 1_000) / frames);
  }
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1];
}

for (const members of [10, 100, 1_000]) {
  test(`${members} members`, async ({ workspace, openPage }) => {
    const goal = await workspace.load(members, { rate: 300, seconds: 2 }).finished;
    for (const gpu of ["webgpu", "webgl2"] as const) {
      const page = await openPage(gpu);
      await spyOnPainter(page);
      await workspace.visit(page, `/goals/${goal}`);
      await expect(page.locator(".studio")).toHaveAttribute("data-renderer", gpu);
      const html = (await page.content()).replaceAll(/<script.*?<\/script>/gs, "");
      const scene = await page.evaluate(addMarks, members * MARKS_FOR_EACH_MEMBER);
      const ours = await msForEachFrame(page);
      const [before, began] = [await draws(page), Date.now()];
      await page.evaluate(pan, 3);
      const rate = (((await draws(page)) - before) * 1_000) / (Date.now() - began);
      expect(rate).toBeGreaterThan(1);
      await page.screenshot({ path: test.info().outputPath(`${gpu}.png`) });

      await page.route("**/baseline", (route) => route.fulfill({ contentType: "text/html", body: html }));
      await page.goto(`${workspace.url}/baseline`);
      await page.addScriptTag({ path: PIXI_BUNDLE });
      const backEnd = gpu === "webgpu" ? "webgpu" : "webgl";
      expect(await page.evaluate(inPixi, [scene, backEnd] as Parameters<typeof inPixi>[0])).toBe(backEnd);
      const pixi = await msForEachFrame(page);
      await page.screenshot({ path: test.info().outputPath(`${gpu}-pixi.png`) });
      await page.goto(`${workspace.url}/baseline`);
      await page.evaluate(inSvg, scene);
      const svg = await msForEachFrame(page);
      const versus = (name: string, other: number): string => `${name} ${other.toFixed(2)} ms (${(ours / other).toFixed(2)} of it)`;
      console.log(`  ${gpu}, ${scene.shapes.length} shapes, ${scene.marks.length} marks: ${ours.toFixed(2)} ms (${rate.toFixed(0)} painted a second); ${versus("PixiJS", pixi)}; ${versus("SVG", svg)}`);
      await page.close();
    }
  });
}
