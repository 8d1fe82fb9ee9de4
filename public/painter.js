/**
 * Opens one back end's painter on a canvas, in a worker, so that drawing never holds the page up. Its wasm is
 * fetched only if the browser can use it. The canvas gets a "painted" event after its first frame, and "lost" if
 * the painter fails.
 *
 * @param {"webgpu" | "webgl2"} backend
 * @param {HTMLCanvasElement} canvas
 * @returns {Promise<{ upload(layer: number, bytes: Uint8Array): void, aim(view: Float32Array): void } | null>}
 */
export async function openPainter(backend, canvas) {
  const usable =
    backend === "webgpu"
      ? await navigator.gpu?.requestAdapter()
      : document.createElement("canvas").getContext("webgl2");
  if (!usable) return null;
  const offscreen = canvas.transferControlToOffscreen();
  const worker = new Worker(new URL("painter-worker.js", import.meta.url), { type: "module" });
  worker.postMessage({ backend, canvas: offscreen, timeOrigin: performance.timeOrigin }, [offscreen]);
  return new Promise((resolve) => {
    /** @param {string} news */
    const hear = (news) => {
      if (news === "lost") worker.terminate();
      // The arrays are views of the app's whole memory, so each is copied first.
      resolve(
        news === "lost"
          ? null
          : {
              upload: (layer, bytes) => worker.postMessage({ layer, bytes: bytes.slice() }),
              aim: (view) => worker.postMessage(view.slice()),
            },
      );
      canvas.dispatchEvent(new Event(news));
    };
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = () => hear("lost");
  });
}

const REACH_PX = 2 ** 16;

/** @type {WeakMap<Element, Animation[]>} */
const shifts = new WeakMap();

/**
 * Moves a layer of labels by seeking two paused animations. A change of style would make Chromium sort the whole
 * page into layers again, at every frame of a pan.
 *
 * @param {Element} layer
 * @param {number} x
 * @param {number} y
 */
export function shift(layer, x, y) {
  const axes = shifts.get(layer) ?? [
    { translate: [`${-REACH_PX}px`, `${REACH_PX}px`] },
    { transform: [`translateY(${-REACH_PX}px)`, `translateY(${REACH_PX}px)`] },
  ].map((frames) => layer.animate(frames, { duration: 2 * REACH_PX, fill: "both" }));
  shifts.set(layer, axes);
  axes.forEach((axis, index) => {
    axis.pause();
    axis.currentTime = REACH_PX + [x, y][index];
  });
}
