import { type Page, expect } from "@playwright/test";
import { PNG } from "pngjs";

import { campaign, fitsItsWidth, hydrated, press, region, test } from "./workspace";

/** How many of the canvas's own pixels are close to the colour of work in progress. */
async function activePixels(page: Page) {
  const canvas = page.locator("[data-renderer] canvas");
  await page.evaluate(() => document.querySelectorAll<HTMLElement>(".stations").forEach((text) => (text.style.opacity = "0")));
  const { data } = PNG.sync.read(await canvas.screenshot());
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += Number(data[at + 1] > 120 && data[at + 2] - data[at] > 80);
  return count;
}

test("the printed link opens on the example, moving", async ({ workspace, openPage }) => {
  await workspace.kill();
  await workspace.start([]);
  const page = await openPage();
  await workspace.signIn(page);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("SNAr coupling");
  await expect(region(page, "About this goal")).toContainText(/Seed 35\. An injected fault/);
  await expect(region(page, "Who owes what")).toContainText("measured");
  await fitsItsWidth(page);
});

test("the content is in the HTML, and can be browsed with scripts off", async ({ workspace, openPage }) => {
  const goal = await workspace.create(campaign(1e9, 20));
  await expect.poll(() => workspace.status(goal).phase).toBe("completed");
  const page = await openPage("none", { javaScriptEnabled: false });
  await workspace.signIn(page, "/");
  await page.getByRole("link", { name: /Coupling/ }).click();
  await expect(region(page, "Conclusion")).toContainText(workspace.status(goal).conclusion.headline);
  await expect(region(page, "Team").getByRole("listitem").getByRole("link")).toHaveCount(6);
  await expect(region(page, "Timeline")).toContainText("Critic objected to Round 1 analysis v1");
  await region(page, "What changed the conclusion").getByRole("link").last().click();
  await expect(region(page, "Selected")).toContainText("Verifier, this version");
});

for (const gpu of ["webgpu", "webgl2"] as const) {
  test(`one stream feeds the list, the timeline and real pixels on ${gpu}`, async ({ workspace, openPage }) => {
    const goal = await workspace.create({ title: "A question" });
    const page = await openPage(gpu);
    const requests: string[] = [];
    page.on("request", (request) => requests.push(new URL(request.url()).pathname));
    await workspace.visit(page, `/goals/${goal}`);
    await expect(region(page, "Team")).toHaveAttribute("data-renderer", gpu);
    expect(await activePixels(page)).toBe(0);

    const task = (await workspace.act(goal, "ask", { to: 1, title: "Weigh it" })).id;
    await workspace.act(goal, "take", { task });
    await expect(region(page, "Who owes what")).toContainText("Weigh it");
    await expect(region(page, "Timeline")).toContainText("asked Owner for “Weigh it”");
    await expect.poll(() => activePixels(page)).toBeGreaterThan(150);
    expect(requests.filter((path) => path.startsWith("/api/"))).toEqual([`/api/goals/${goal}/stream`]);
    expect(requests.filter((path) => /painter.*wasm/.test(path))).toEqual([expect.stringContaining(gpu)]);
  });
}

test("a lost context is replaced, and a figure can be picked", async ({ workspace, openPage }) => {
  const goal = await workspace.create({ title: "A question" });
  await workspace.act(goal, "take", { task: (await workspace.act(goal, "ask", { to: 1, title: "Weigh it" })).id });
  const page = await openPage("webgl2");
  await workspace.visit(page, `/goals/${goal}`);
  const canvas = page.locator("[data-renderer] canvas");
  const lost = await canvas.elementHandle();
  await page.workers()[0].evaluate(() => {
    WebGL2RenderingContext.prototype.drawArraysInstanced = function () {
      this.getExtension("WEBGL_lose_context")?.loseContext();
    };
  });
  await page.setViewportSize({ ...page.viewportSize()!, width: page.viewportSize()!.width - 2 });
  await expect.poll(() => lost!.evaluate((old) => old.isConnected)).toBe(false);
  await expect.poll(() => activePixels(page)).toBeGreaterThan(150);

  const label = (await region(page, "Team").getByRole("link", { name: /Owner/ }).boundingBox())!;
  const chain = page.viewportSize()!.width < 700;
  await page.mouse.click(chain ? label.x - 40 : label.x + label.width / 2, label.y + label.height + (chain ? -20 : 40));
  await expect(page).toHaveURL(/select=member-1/);
});

test("with no GPU the list follows a user's own table to the end, and offers Run again", async ({ workspace, openPage }) => {
  const page = await openPage("none");
  await workspace.visit(page, "/goals/new");
  const table = (last: string) => ({
    name: "screen.csv",
    mimeType: "text/csv",
    buffer: Buffer.from(`id;base;heat;yield\n1;KOAc;90;12,5\n2;KOAc;120;71,5\n3;CsOPiv;90;40\n4;CsOPiv;120;${last}\n`),
  });
  await page.getByLabel("Title").fill("My screen");
  await page.getByLabel("A table, as a simulated lab").check();
  await page.locator("[name=table]").setInputFiles(table("PENDING"));
  await expect(page.getByText("yield, row 5: no value")).toBeVisible();
  await press(page, "Create the goal");
  await expect(page.getByRole("alert")).toContainText("screen.csv, line 5");
  await page.locator("[name=table]").setInputFiles(table("55"));
  await expect(page.getByText("yield, row 5: no value")).toBeHidden();
  await press(page, "Create the goal");

  await expect(region(page, "Team")).toHaveAttribute("data-renderer", "none");
  await expect(region(page, "Team").getByRole("link", { name: /Planner.*Built-in algorithm/ })).toBeVisible();
  await expect(page.getByText("Completed · every row tried")).toBeVisible();
  await expect(region(page, "Conclusion")).toContainText(/71\.5.*base KOAc · heat 120/);
  await fitsItsWidth(page);
  const first = page.url();
  await press(page, "Run again");
  await expect(page).not.toHaveURL(first);
  await hydrated(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("My screen");
});

test("signing out elsewhere clears an open page", async ({ workspace, openPage }) => {
  const goal = await workspace.create({ title: "A secret question" });
  const page = await openPage();
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.locator("[data-link=live]")).toBeVisible();
  workspace.cli("sign-out-all");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("You are signed out");
});
