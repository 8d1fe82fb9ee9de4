/**
 * Opens one back end's painter on a canvas. Its wasm is fetched only if the browser can use it.
 *
 * @param {"webgpu" | "webgl2"} backend
 * @param {HTMLCanvasElement} canvas
 * @returns {Promise<unknown>} the painter, or null
 */
export async function openPainter(backend, canvas) {
  const usable =
    backend === "webgpu"
      ? await navigator.gpu?.requestAdapter()
      : document.createElement("canvas").getContext("webgl2");
  if (!usable) return null;
  const painter = await import(`./painter-${backend}.js`);
  await painter.default();
  return painter.open(canvas);
}
