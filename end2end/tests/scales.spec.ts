import AxeBuilder from "@axe-core/playwright";
import { type Page, expect } from "@playwright/test";

import { draws, spyOnPainter } from "./spy";
import { type Workspace, benchGoal, campaign, fitsItsWidth, hydrated, pinch, region, test } from "./workspace";

async function corrected(workspace: Workspace) {
  const goal = await workspace.create(campaign(1e9, 20));
  await expect.poll(() => workspace.status(goal).phase).toBe("completed");
  const objected = workspace.status(goal).versions.find((version: { title: string }) => version.title === "Round 1 analysis v1");
  return { goal, version: objected.id };
}

const studio = (page: Page) => page.locator(".studio");

/** By wheel with a mouse, and by pinching with fingers. */
async function zoomTo(page: Page, scale: string, direction: 1 | -1, touch: boolean) {
  await expect(async () => {
    if ((await studio(page).getAttribute("aria-label")) === scale) return;
    await studio(page).locator(".viewport").evaluate((viewport) => viewport.scrollIntoView({ block: "center" }));
    const box = (await studio(page).locator(".viewport").boundingBox())!;
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    await page.mouse.move(x, y);
    await (touch ? pinch(page, { x, y }, 60, 60 * 1.5 ** direction) : page.mouse.wheel(0, -150 * direction));
    await expect(studio(page)).toHaveAttribute("aria-label", scale, { timeout: 400 });
  }).toPass({ intervals: [50], timeout: 30_000 });
}

async function labelsAreApart(page: Page) {
  const overlaps = () =>
    studio(page).locator(".layer li:not(.culled)").evaluateAll((labels) => {
      const boxes = labels.map((label) => label.getBoundingClientRect());
      const meet = (a: DOMRect, b: DOMRect) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return boxes.filter((box, index) => boxes.slice(0, index).some((other) => meet(box, other))).length;
    });
  await expect.poll(overlaps).toBe(0);
}

test("one zoom goes from Team through Work to Evidence and back, keeping the selection", async ({ workspace, openPage, hasTouch }) => {
  const [page, { goal, version }] = [await openPage("webgl2"), await corrected(workspace)];
  await workspace.visit(page, `/goals/${goal}?select=version-${version}`);
  await expect(studio(page)).toHaveAttribute("data-renderer", "webgl2");
  // On a phone the selection is a sheet over the scene.
  await region(page, "Selected").evaluate((sheet) => (sheet.style.pointerEvents = "none"));
  await zoomTo(page, "Work", 1, hasTouch);
  await expect(studio(page).locator(".cards li:not(.dim)")).toContainText(["Round 1 plan", "Round 1 readings", /Round 1 analysis.*v2 · Accepted · adopted/]);
  await labelsAreApart(page);
  await zoomTo(page, "Evidence", 1, hasTouch);
  const cards = ["Round 1 analysis v1", "Round 1 analysis v2", "Critic objected", "Verifier accepted these exact bytes", "Scientist adopted it"];
  await expect(studio(page).locator(".card strong")).toContainText(cards);
  await zoomTo(page, "Work", -1, hasTouch);
  await zoomTo(page, "Team", -1, hasTouch);
  await expect(page).toHaveURL(new RegExp(`select=version-${version}$`));
  await page.goBack();
  await expect(studio(page)).toHaveAttribute("aria-label", "Work");
  await expect(studio(page).locator(".cards .dim")).toContainText(["Round 2 plan"]);
  await fitsItsWidth(page);
});

test("a failure shows through a collapsed cluster, and one cluster opens at a time", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage("webgl2"), await workspace.load(100, { rate: 100, seconds: 2 }).finished];
  const failed = workspace.status(goal).members.find((member: { activity: string }) => member.activity === "failed");
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.getByText("Synthetic load")).toBeVisible();
  await expect(studio(page).locator(".station")).toHaveCount(14);
  await studio(page).getByRole("link", { name: /1 of \d failed/ }).click();
  await expect(studio(page).getByRole("link", { name: /Could not finish/ })).toContainText(failed.name);
  await labelsAreApart(page);

  const other = studio(page).locator(".station[aria-expanded=false]").first();
  await other.press("Enter");
  await expect(studio(page).locator(".station[aria-expanded=true]")).toBeFocused();
  await expect(studio(page).locator(".station[aria-expanded=true]")).toHaveCount(1);
  await expect(studio(page).getByRole("link", { name: /Could not finish/ })).toHaveCount(0);

  await page.keyboard.press("/");
  await page.getByRole("dialog").getByRole("textbox").fill(failed.name);
  await page.keyboard.press("Enter");
  await expect(region(page, "Selected").getByRole("heading", { name: failed.name })).toBeVisible();
  await expect(studio(page).locator(".station[aria-current]")).toContainText(failed.name);

  await workspace.visit(page, `/goals/${goal}?scale=work`);
  await expect(studio(page)).toContainText(/Left out: \d+ settled/);
  await studio(page).getByRole("link", { name: "Show everything" }).click();
  await expect(studio(page)).not.toContainText("settled");
});

test("nothing is drawn while idle or under Pause motion, and the viewer's choices are remembered", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage("webgl2"), await workspace.create({ title: "A question" })];
  await workspace.visit(page, `/goals/${goal}`);
  await expect(studio(page)).toHaveAttribute("data-renderer", "webgl2");
  await studio(page).getByText("View", { exact: true }).click();
  for (const choice of ["Pause motion", "Light theme"]) await page.getByLabel(choice).check();
  await page.waitForTimeout(500);
  const idle = await draws(page);
  await page.waitForTimeout(1_500);
  expect(await draws(page)).toBe(idle);
  await workspace.post(`/api/goals/${goal}/invitations`, { name: "helper", bearer_only: true });
  await workspace.act(goal, "ask", { to: 2, title: "Weigh it" });
  await expect(region(page, "Who owes what")).toContainText("Weigh it");
  await page.waitForTimeout(1_000);
  expect([1, 2, 3, 4, 5, 6]).toContain((await draws(page)) - idle);

  await page.getByLabel("List only").check();
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.reload();
  await expect(studio(page)).toHaveAttribute("data-renderer", "none");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
  await expect(studio(page).getByRole("listitem").filter({ hasText: "helper" })).toHaveCSS("translate", "none");
  expect(requests.filter((url) => /painter-/.test(url))).toEqual([]);
});

test("a version's arrival, an objection and an adoption each move, in a replay as they did live", async ({ workspace, openPage, hasTouch }) => {
  test.skip(hasTouch, "The chain has no sheets.");
  const [page, { goal }] = [await openPage("webgl2"), await corrected(workspace)];
  await spyOnPainter(page);
  const { moments } = workspace.status(goal);
  for (const deed of ["Analyst returned Round 1 analysis v1", "Critic objected to Round 1 analysis v1", "Scientist adopted Round 1 analysis v2"]) {
    await workspace.visit(page, `/goals/${goal}?at=${moments.find(({ text }: { text: string }) => text === deed).id - 1}`);
    await expect(studio(page)).toHaveAttribute("data-renderer", "webgl2");
    // An instance is 15 words, of which the tenth is when it began to move.
    const moving = () => page.evaluate(() => new Float32Array(spy.layers[2].buffer).some((word, at) => at % 15 === 9 && word > 0));
    expect(await moving()).toBe(false);
    await page.getByRole("button", { name: "▶ Play" }).evaluate(async (play: HTMLElement, deed) => {
      play.click();
      while (!document.querySelector(".replay")!.textContent!.includes(deed)) await new Promise(requestAnimationFrame);
      play.click();
    }, deed);
    await expect.poll(moving).toBe(true);
  }
});

test("axe finds nothing on any page, in either theme", async ({ workspace, openPage }) => {
  test.slow();
  const [page, { goal, version }] = [await openPage("webgl2", { bypassCSP: true, reducedMotion: "reduce" }), await corrected(workspace)];
  const crowd = await workspace.load(30, { rate: 60, seconds: 1 }).finished;
  const { url: invitation } = await workspace.post(`/api/goals/${crowd}/invitations`, { name: "Guest" });
  const { url: tour } = await (await fetch(`${workspace.url}/api/goals/${goal}/runs/2/link`, { headers: { authorization: `Bearer ${workspace.token}` } })).json();
  const check = async (path: string) => {
    await page.goto(path.startsWith("/") ? workspace.url + path : path);
    if (await page.locator("#boot").count()) await hydrated(page);
    if (await page.locator(".frame").count()) await page.locator("[data-renderer]").waitFor();
    for (const theme of ["", "light"]) {
      await page.evaluate((theme) => (document.documentElement.className = theme), theme);
      const { violations } = await new AxeBuilder({ page }).options({ resultTypes: ["violations"] }).analyze();
      expect.soft(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), `${path} ${theme}`).toEqual([]);
    }
  };
  for (const path of ["/", invitation, tour, "/nowhere"]) await check(path);
  await workspace.signIn(page);
  const views = ["", "?scale=work&show=all", `?scale=evidence&select=version-${version}`, "?at=12", "/lab?select=device-4", "/lab?tour=2", "/team", "/evidence", "/evidence?view=graph&node=3"];
  await check(`/goals/${await workspace.create(benchGoal)}/bench`);
  for (const path of ["/", "/goals/new", "/phone", `/goals/${crowd}?open=3`, ...views.map((view) => `/goals/${goal}${view}`)]) await check(path);
});

test("the correction can be followed by keyboard, at 200 % zoom and with reduced motion", async ({ workspace, openPage, hasTouch }) => {
  test.skip(hasTouch, "It sets its own viewport.");
  const { goal } = await corrected(workspace);
  const page = await openPage("webgl2", { viewport: { width: 720, height: 450 }, deviceScaleFactor: 2, reducedMotion: "reduce" });
  await workspace.visit(page, `/goals/${goal}`);
  const tabTo = async (words: RegExp) => {
    for (let stops = 0; stops < 80; stops++) {
      await page.keyboard.press("Tab");
      if (words.test(await page.locator(":focus").innerText({ timeout: 200 }).catch(() => ""))) return;
    }
    throw new Error(`the keyboard never reached ${words}`);
  };
  await page.keyboard.press("/");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("round 1 analysis v2");
  await page.keyboard.press("Enter");
  await expect(studio(page)).toHaveAttribute("aria-label", "Evidence");
  for (const [card, says] of [[/^Round 1 analysis v1/, "A newer version exists"], [/^Critic objected/, "reads"], [/^Verifier accepted/, "Recomputed"], [/^Scientist adopted/, "Scientist"]] as const) {
    await tabTo(card);
    await expect(page.locator(":focus")).toBeInViewport();
    await page.keyboard.press("Enter");
    await expect(region(page, "Selected")).toContainText(says);
  }
  await page.keyboard.press("Escape");
  await tabTo(/^Critic has no objection|^Verifier accepted Round/);
  const opener = await page.locator(":focus").elementHandle();
  await page.keyboard.press("Enter");
  await expect(region(page, "Selected")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect.poll(() => opener!.evaluate((link) => link === document.activeElement)).toBe(true);
  await fitsItsWidth(page);
});
