// Watches the real painter from outside, by wrapping the module that opens it.

import type { Page } from "@playwright/test";

interface Spy {
  draws: number;
  /** The last bytes of each layer, and the last camera. */
  layers: Uint8Array[];
  clipFromWorld: number[];
  painter: { upload(layer: number, bytes: Uint8Array): void };
}

declare global {
  var spy: Spy;
}

const WRAPPER = `
export async function openPainter(backend, canvas) {
  const painter = await openRealPainter(backend, canvas);
  if (!painter) return null;
  const spy = (globalThis.spy = { draws: 0, layers: [], clipFromWorld: new Float32Array(16), painter });
  return {
    upload: (layer, bytes) => painter.upload(layer, (spy.layers[layer] = bytes.slice())),
    draw(matrix, background, size, ratio, time) {
      spy.draws++;
      spy.clipFromWorld.set(matrix);
      return painter.draw(matrix, background, size, ratio, time);
    },
  };
}`;

export async function spyOnPainter(page: Page): Promise<void> {
  await page.route("**/painter.js", async (route) => {
    const source = await (await route.fetch()).text();
    await route.fulfill({ contentType: "text/javascript", body: source.replace("export async function openPainter", "async function openRealPainter") + WRAPPER });
  });
}

export const draws = (page: Page): Promise<number> => page.evaluate(() => spy.draws);
