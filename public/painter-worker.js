// The painter's thread. It draws when it is sent something, and goes on for as long as anything moves.

/** @type {{ upload(layer: number, bytes: Uint8Array): void, draw(view: Float32Array, seconds: number): boolean }} */
let painter;
/** @type {Float32Array} Its last number is the time after which nothing moves. */
let view;
/** @type {Map<number, Uint8Array>} Only the newest of each layer is worth uploading. */
const layers = new Map();
let behindPageMs = 0;
let requested = false;
let painted = false;

function frame() {
  layers.forEach((bytes, layer) => painter.upload(layer, bytes));
  layers.clear();
  const seconds = (performance.now() + behindPageMs) / 1_000;
  if (!painter.draw(view, seconds)) return postMessage("lost");
  if (!painted) postMessage("painted");
  painted = true;
  requested = seconds <= view[view.length - 1];
  if (requested) requestAnimationFrame(frame);
}

/** @param {{ backend: string, canvas: OffscreenCanvas, timeOrigin: number }} request */
async function start({ backend, canvas, timeOrigin }) {
  behindPageMs = performance.timeOrigin - timeOrigin;
  canvas.addEventListener("webglcontextlost", () => postMessage("lost"));
  const module = await import(`./painter-${backend}.js`);
  await module.default();
  painter = await module.open(canvas);
}

addEventListener("message", ({ data }) => {
  if (data.canvas) return void start(data).then(() => postMessage("open"), () => postMessage("lost"));
  if (data.bytes) return void layers.set(data.layer, data.bytes);
  view = data;
  if (!requested) requestAnimationFrame(frame);
  requested = true;
});
