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
