import { type Page, expect } from "@playwright/test";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { type Workspace, answer, campaign, fact, fitsItsWidth, hydrated, pinch, press, region, test } from "./workspace";

function lab(speed: number, more = {}, policy = {}) {
  const goal = campaign(speed, 12);
  return { ...goal, lab: { ...goal.lab, ...more }, policy };
}

/** A slow lab that the owner leads, in which a robot has just set out for the store. */
async function inMidMove(workspace: Workspace) {
  const goal = await workspace.create(lab(1));
  await workspace.act(goal, "take-over");
  await workspace.act(goal, "operate", { capability: "react", celsius: 80 });
  await workspace.act(goal, "set-speed", { speed: 4 });
  return goal;
}

const picture = (page: Page) => region(page, "Lab map").locator("canvas").screenshot();
const source = (page: Page) => region(page, "Lab map").locator(".source");

for (const gpu of ["webgpu", "webgl2"] as const) {
  test(`the ${gpu} map moves with the lab, and Stop halts a move and reports the reset`, async ({ workspace, openPage }) => {
    const page = await openPage(gpu);
    await workspace.visit(page, "/");
    const goal = await inMidMove(workspace);
    await workspace.visit(page, `/goals/${goal}/lab`);
    await expect(region(page, "Lab map")).toHaveAttribute("data-renderer", gpu);
    await expect(region(page, "In progress")).toContainText("Carrying rack 1 to Reactor 1");
    await expect(source(page)).toHaveText("Live");
    await workspace.act(goal, "set-speed", { speed: 1 });
    const first = await picture(page);
    await expect.poll(async () => (await picture(page)).equals(first)).toBe(false);
    await fitsItsWidth(page);

    await press(page, "Stop…");
    await expect(page.getByRole("dialog")).toContainText("stops carrying rack 1 to Reactor 1, and is reset");
    await workspace.act(goal, "set-speed", { speed: 5 });
    await answer(page);
    await expect(region(page, "Needs attention")).toContainText(/Verified safe: Robot \d \(brakes on\)/);
    const { operations, workcell, layout } = workspace.status(goal);
    const steps = operations.map((row: Record<string, string>) => `${row.capability} ${row.progress}`);
    expect(steps).toEqual(["issue finished", "carry cancelled", "reset finished"]);
    const robot = operations[1].device - 1;
    expect(workcell.floor.devices[robot].path.at(-1)[0]).not.toEqual(layout.devices[robot].at);
    await press(page, "Dismiss");
    const halted = await picture(page);
    await page.waitForTimeout(500);
    expect((await picture(page)).equals(halted)).toBe(true);
  });
}

test("the map is picked, zoomed and turned, and shares its selection with the studio", async ({ workspace, openPage, hasTouch }) => {
  const [page, goal] = [await openPage("webgl2"), await workspace.create(lab(1))];
  await workspace.act(goal, "take-over");
  await workspace.visit(page, `/goals/${goal}/lab`);
  const map = region(page, "Lab map");
  await expect(map).toHaveAttribute("data-renderer", "webgl2");
  await map.locator(".viewport").scrollIntoViewIfNeeded();
  const boxes = await Promise.all((await map.locator(".labels li:visible").all()).map((label) => label.boundingBox()));
  expect(boxes).toHaveLength(8);

  const frame = (await map.locator(".frame").boundingBox())!;
  const [x, y] = [frame.x + frame.width / 2, frame.y + frame.height / 2];
  if (hasTouch) {
    await pinch(page, { x, y }, 30, 60);
  } else {
    await page.mouse.move(x, y);
    for (let notch = 0; notch < 2; notch++) await page.mouse.wheel(0, -500 / 3);
  }
  await expect(map.locator(".viewport")).toHaveAttribute("data-zoom", "2.00");

  await press(map, "Plan view");
  await expect(map.locator(".viewport")).toHaveAttribute("data-zoom", "1.00");
  // From above, a bench lies just below its label.
  const label = (await map.locator(".labels li", { hasText: "Reactor 2" }).boundingBox())!;
  await page.mouse.click(label.x + label.width / 2, label.y + label.height + 22);
  await expect(region(page, "Selected").getByRole("heading", { name: "Reactor 2" })).toBeVisible();
  if (!hasTouch) await expect(map.locator(".frame")).toHaveAttribute("title", "Reactor 2");

  await press(page, "Request an action…");
  await answer(page, { "°C": "80", min: "2" });
  await expect(region(page, "In progress")).toContainText("rack 1");
  await page.getByRole("link", { name: "Studio", exact: true }).click();
  await hydrated(page);
  await expect(fact(page, "Doing")).toBeVisible();
  expect(page.url()).toContain(`/goals/${goal}?select=device-5`);
});

test("an ASK and a restock wait in Needs you, with no GPU", async ({ workspace, openPage }) => {
  const rules = [{ then: "ask", spend: "experiments", above: 3 }];
  const [page, goal] = [await openPage(), await workspace.create(lab(100_000, { vials: 2 }, { rules }))];
  await workspace.visit(page, `/goals/${goal}/lab`);
  await expect(region(page, "Lab map")).toHaveAttribute("data-renderer", "none");
  const needs = region(page, "Needs attention");
  await expect(needs).toContainText("It would take the goal to 6 experiments, above 3. Predicted:");
  expect(workspace.status(goal).operations).toEqual([]);
  await press(needs, "Allow");

  await expect(needs).toContainText("The store is short of 4 vials");
  await press(needs, "Claim");
  await expect(needs).toContainText("Owner has claimed it.");
  await press(needs, "Do it…");
  await answer(page, { vials: "50", reagent: "0" });
  await expect(page.locator(".phase")).toContainText("Completed");
  await expect(region(page, "The lab and its rehearsals")).toContainText("40 vials");
  await expect(region(page, "Schedule").getByRole("listitem").filter({ hasText: "Robot 1" })).toContainText(/[1-9]\d %/);
});

test("a rehearsal and a tour are labelled, can be interrupted, and change nothing", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage("webgl2"), await workspace.create(lab(1e9))];
  await workspace.visit(page, `/goals/${goal}/lab`);
  await expect(page.locator(".phase")).toContainText("Completed");
  const { workcell } = workspace.status(goal);
  await press(page, "Rehearse…");
  await page.getByLabel("a dead robot").check();
  await answer(page, { "How many": "9" });
  await expect(source(page)).toHaveText("Rehearsal");
  await page.getByLabel("Position in the film").press("End");
  await expect(region(page, "Exceptions")).toContainText("Out of service");
  await press(page, "Live");
  await expect(region(page, "Idle")).toContainText(/Robot 1.*Robot 2/);

  const { cursor } = workspace.status(goal);
  await press(page, "Tour");
  await expect(source(page)).toHaveText("Replay");
  const card = page.locator(".tour");
  await expect(card).toContainText("Rehearsal");
  await region(page, "Lab map").locator(".frame").click({ position: { x: 5, y: 5 } });
  await expect(card.getByRole("button", { name: "Play" })).toBeVisible();
  while (!(await card.innerText()).includes("Evidence")) await press(card, "Next");
  await expect(card).toContainText("as simulated");
  expect(workspace.status(goal)).toMatchObject({ cursor, workcell });

  await press(page, "Embed this tour…");
  const stranger = await openPage("webgl2");
  const html = await page.getByLabel("HTML").inputValue();
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(html));
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  await stranger.goto(`http://localhost:${(site.address() as AddressInfo).port}/`);
  const embedded = stranger.frameLocator("iframe");
  await expect(embedded.locator(".map")).toHaveAttribute("data-renderer", "webgl2");
  await embedded.getByRole("button", { name: "Start the tour" }).click();
  await expect(embedded.locator(".tour")).toContainText("This tour follows");
});
