// The studio's scene in PixiJS and in SVG, for comparison only. Each function runs in the page, and gives
// what to call for a frame. Shapes are flat sprites or symbols, which is less than the studio draws.

import type * as Pixi from "pixi.js";

type Point = [number, number];

export interface Scene {
  size: Point;
  shapes: { at: Point; radius: number; colour: number }[];
  lines: { from: Point; to: Point; width: number; colour: number }[];
  marks: { from: Point; to: Point }[];
}

type Frame = (shift: Point, share: number) => void;

declare global {
  const PIXI: typeof Pixi;
  var frame: Frame;
}

export async function inPixi([scene, preference]: [Scene, "webgpu" | "webgl"]): Promise<string> {
  const [width, height] = scene.size;
  const renderer = await PIXI.autoDetectRenderer({ width, height, preference, background: 0x070b12 });
  document.querySelector(".frame")!.replaceChildren(renderer.canvas);
  const stage = new PIXI.Container({ isRenderGroup: true, eventMode: "none" });
  const world = stage.addChild(new PIXI.Container({ isRenderGroup: true }));
  const lines = world.addChild(new PIXI.Graphics());
  for (const line of scene.lines) lines.moveTo(...line.from).lineTo(...line.to).stroke({ width: line.width, color: line.colour });

  const texture = renderer.generateTexture(new PIXI.Graphics().poly([0, 32, 32, 0, 64, 32, 32, 64]).fill(0xffffff));
  const particle = ([x, y]: Point, radius: number, tint: number): Pixi.Particle =>
    new PIXI.Particle({ texture, x, y, tint, anchorX: 0.5, anchorY: 0.5, scaleX: radius / 32, scaleY: radius / 32 });
  const shapes = world.addChild(new PIXI.ParticleContainer({ dynamicProperties: { position: false } }));
  for (const shape of scene.shapes) shapes.addParticle(particle(shape.at, shape.radius, shape.colour));
  const moving = world.addChild(new PIXI.ParticleContainer({ dynamicProperties: { position: true } }));
  const marks = scene.marks.map(({ from }) => moving.addParticle(particle(from, 8.5, 0x56c8f5)));

  globalThis.frame = (shift, share) => {
    world.position.set(...shift);
    for (let index = 0; index < marks.length; index++) {
      const { from, to } = scene.marks[index];
      marks[index].x = from[0] + (to[0] - from[0]) * share;
      marks[index].y = from[1] + (to[1] - from[1]) * share;
    }
    renderer.render(stage);
  };
  return renderer.name;
}

export function inSvg(scene: Scene): string {
  const hex = (colour: number): string => `#${colour.toString(16).padStart(6, "0")}`;
  const strokes = new Map<string, string>();
  for (const { from, to, width, colour } of scene.lines) {
    const style = `stroke="${hex(colour)}" stroke-width="${width}"`;
    strokes.set(style, `${strokes.get(style) ?? ""}M${from}L${to}`);
  }
  const lines = [...strokes].map(([style, path]) => `<path ${style} d="${path}"/>`);
  const shapes = scene.shapes.map(({ at: [x, y], radius: r, colour }) => `<path fill="${hex(colour)}" d="M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z"/>`);
  // All the marks are one path of round caps, which is far quicker than an element for each.
  const marks = `<path id="marks" stroke="#56c8f5" stroke-width="12" stroke-linecap="round"/>`;
  const host = document.querySelector(".frame")!;
  host.innerHTML = `<svg width="${scene.size[0]}" height="${scene.size[1]}"><g>${lines.join("")}${shapes.join("")}${marks}</g></svg>`;
  const [world, moving] = [host.querySelector("g")!, host.querySelector("#marks")!];

  globalThis.frame = (shift, share) => {
    world.setAttribute("transform", `translate(${shift})`);
    let path = "";
    for (const { from, to } of scene.marks) path += `M${(from[0] + (to[0] - from[0]) * share) | 0} ${(from[1] + (to[1] - from[1]) * share) | 0}h0`;
    moving.setAttribute("d", path);
  };
  return "svg";
}
