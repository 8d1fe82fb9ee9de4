// A real server in a scratch folder, and browsers with each kind of GPU.

import { type BrowserContextOptions, type Locator, type Page, test as base, chromium, expect } from "@playwright/test";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.ATELIER!;

// With only the first of WebGPU's flags, Chromium reports frames and draws nothing.
const GPU_FLAGS = {
  webgpu: [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
  ],
  webgl2: ["--enable-unsafe-swiftshader"],
  none: ["--disable-3d-apis", "--disable-gpu"],
};

export class Workspace {
  home = mkdtempSync(join(tmpdir(), "atelier-"));
  url = "http://127.0.0.1:0";
  token = "";
  private process?: ChildProcess;
  private loads: ChildProcess[] = [];

  private get options() {
    return { cwd: this.home, env: { HOME: this.home } };
  }

  /** Starts again on the same port, if it has had one. */
  async start(options = ["--no-example"]) {
    const listen = new URL(this.url).host;
    const server = spawn(BINARY, ["serve", "--data", "data", "--listen", listen, ...options], {
      ...this.options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.process = server;
    for await (const line of createInterface(server.stdout)) {
      if (line.includes("/?token=")) return void ([this.url, this.token] = line.trim().split("/?token="));
    }
    throw new Error("the server printed no link");
  }

  async kill() {
    this.loads.forEach((load) => load.kill());
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
    this.process = undefined;
  }

  cli(...words: string[]) {
    return execFileSync(BINARY, words, { ...this.options, encoding: "utf8", maxBuffer: 1 << 26 });
  }

  /** Both promises give the goal's id. */
  load(members: number, { rate, seconds }: { rate: number; seconds: number }) {
    const words = ["load", "--json", "--members", members, "--rate", rate, "--seconds", seconds].map(String);
    const load = spawn(BINARY, words, { ...this.options, stdio: ["ignore", "pipe", "inherit"] });
    this.loads.push(load);
    const started = once(load.stdout, "data").then(([printed]): string => JSON.parse(printed).id);
    const finished = once(load, "exit").then(([code]) => (code ? Promise.reject(new Error("the load failed")) : started));
    return { started, finished };
  }

  status(goal: string) {
    return JSON.parse(this.cli("goal", "status", goal, "--json"));
  }

  async post(path: string, body: unknown) {
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await fetch(this.url + path, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.json();
    expect(response.status, answer.detail).toBe(200);
    return answer;
  }

  async create(goal: unknown): Promise<string> {
    return (await this.post("/api/goals", goal)).id;
  }

  act(goal: string, verb: string, body = {}) {
    return this.post(`/api/goals/${goal}/commands/${verb}`, body);
  }

  async signIn(page: Page, path?: string) {
    if (!path) return void (await page.goto(`${this.url}/?token=${this.token}`));
    await page.request.get(`${this.url}/?token=${this.token}`);
    await page.goto(this.url + path);
  }

  async visit(page: Page, path: string) {
    await this.signIn(page, path);
    await hydrated(page);
  }
}

type OpenPage = (gpu?: keyof typeof GPU_FLAGS, options?: BrowserContextOptions) => Promise<Page>;

export const test = base.extend<{ workspace: Workspace; openPage: OpenPage }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  workspace: async ({}, use) => {
    const workspace = new Workspace();
    await workspace.start();
    await use(workspace);
    await workspace.kill();
    rmSync(workspace.home, { recursive: true });
  },

  /** Each page has a browser of its own. Any error that it logs fails the test. */
  openPage: async ({ viewport, hasTouch }, use) => {
    const [browsers, errors] = [[] as { close(): Promise<void> }[], [] as string[]];
    await use(async (gpu = "none", options = {}) => {
      const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: GPU_FLAGS[gpu] });
      browsers.push(browser);
      const page = await (await browser.newContext({ viewport, hasTouch, ...options })).newPage();
      page.setDefaultTimeout(30_000);
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        // Refusals and outages are logged too, and some tests cause them on purpose.
        const caused = /status of (4\d\d|503)|net::ERR_/.test(message.text()) && !message.location().url.includes("/assets/");
        if (message.type() === "error" && !caused) errors.push(message.text());
      });
      return page;
    });
    await Promise.all(browsers.map((browser) => browser.close()));
    expect(errors).toEqual([]);
  },
});

export function campaign(speed: number, experiments = 66) {
  return {
    title: "Coupling",
    seed: 35,
    budget: { experiments, batch: 6 },
    lab: { model: "snar", faults: ["detector-drift"], speed },
  };
}

export const benchGoal = {
  title: "Amide coupling",
  objective: { measure: "yield", unit: "%", direction: "maximize" },
  budget: { experiments: 30, batch: 3 },
  lab: { bench: true },
  parameters: [{ name: "temperature", unit: "°C", min: 20, max: 100 }, { name: "solvent", values: ["DMF", "MeCN", "THF"] }],
};

export async function hydrated(page: Page) {
  await page.locator("html[data-hydrated]").waitFor({ state: "attached" });
}

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const press = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true }).first().click();

/** Fills the open dialog's fields by their labels, and sends it. */
export async function answer(page: Page, fields: Record<string, string> = {}) {
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).first().fill(value);
  await dialog.locator("button.primary").click();
  await expect(dialog).toBeHidden();
}

export function fact(page: Page, name: string) {
  return region(page, "Selected").locator("dt", { hasText: name }).locator("+ dd");
}

export async function fitsItsWidth(page: Page) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

/** Two fingers, from one distance either side of a point to another. */
export async function pinch(page: Page, { x, y }: { x: number; y: number }, from: number, to: number) {
  const touch = await page.context().newCDPSession(page);
  const fingers = (apart: number) => [{ x: x - apart, y, id: 0 }, { x: x + apart, y, id: 1 }];
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(from) });
  for (const apart of [(from + to) / 2, to]) await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(apart) });
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}
