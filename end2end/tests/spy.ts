// Watches the real painter from outside, by wrapping the module that opens it.

import type { Page } from "@playwright/test";

interface Spy {
  /** The last bytes of each layer, and the last camera. */
  layers: Uint8Array[];
  clipFromWorld: number[];
  painter: { upload(layer: number, bytes: Uint8Array): void };
}

declare global {
  var spy: Spy;
  var drawn: number;
}

const WRAPPER = `
export async function openPainter(backend, canvas) {
  const painter = await openRealPainter(backend, canvas);
  if (!painter) return null;
  const spy = (globalThis.spy = { layers: [], clipFromWorld: new Float32Array(16), painter });
  return {
    upload: (layer, bytes) => painter.upload(layer, (spy.layers[layer] = bytes.slice())),
    aim(shot) {
      spy.clipFromWorld.set(shot.subarray(0, 16));
      painter.aim(shot);
    },
  };
}`;

export async function spyOnPainter(page: Page): Promise<void> {
  await page.route("**/painter.js", async (route) => {
    const source = await (await route.fetch()).text();
    await route.fulfill({ contentType: "text/javascript", body: source.replace("export async function openPainter", "async function openRealPainter") + WRAPPER });
  });
}

/** How many frames the painter's thread has asked for since this was first called. */
export function draws(page: Page): Promise<number> {
  return page.workers().at(-1)!.evaluate(() => {
    if (globalThis.drawn === undefined) {
      const request = requestAnimationFrame;
      globalThis.drawn = 0;
      globalThis.requestAnimationFrame = (frame) => (drawn++, request(frame));
    }
    return drawn;
  });
}
