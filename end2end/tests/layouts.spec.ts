import AxeBuilder from "@axe-core/playwright";
import { type Locator, type Page, type Route, expect } from "@playwright/test";
import { answer, campaign, fitsItsWidth, hydrated, press, region, test } from "./workspace";

const objects = (page: Page) => region(page, "Objects");
const checks = (page: Page) => region(page, "Checks");
const open = (page: Page, name: string) => objects(page).getByRole("button", { name: new RegExp(`^${name}`) }).click();
const saved = (page: Page) => expect(page.locator(".link-state")).toContainText(/Draft saved|The same as/);

async function type(within: Locator, fields: Record<string, number>) {
  for (const [label, value] of Object.entries(fields)) {
    await within.getByLabel(label, { exact: true }).fill(String(value));
    await within.page().keyboard.press("Enter");
  }
}

async function add(page: Page, what: string) {
  await page.getByLabel("What to add").selectOption(what);
  await press(objects(page), "Add");
}

test("a reactor is walled off and freed, a robot added, and a goal run on the new floor", async ({ workspace, openPage }) => {
  const page = await openPage("webgl2");
  await workspace.visit(page, "/layouts");
  await open(page, "Robot 2");
  await press(objects(page), "Remove");
  await press(page, "Review & use");
  await answer(page);

  const older = await workspace.create(campaign(1e9, 12));
  await expect.poll(() => workspace.status(older).phase).toBe("completed");
  const replay = async () => {
    const read = (path: string) => page.request.get(`${workspace.url}/api/goals/${older}${path}`).then((answer) => answer.text());
    return Promise.all(["", "/moments/8", "/runs/2"].map(read));
  };
  const before = await replay();
  expect(JSON.parse(before[2]).frames.length).toBeGreaterThan(5);

  await add(page, "Wall");
  await type(objects(page), { "Start, east": 7, "Start, south": 2.25, "End, east": 9.5, "End, south": 2.25 });
  await add(page, "Keep-out zone");
  await type(objects(page), { "East (m)": 7.25, "South (m)": 1.25, "Width (m)": 0.4, "Depth (m)": 2.5 });
  await expect(checks(page)).toContainText("Robot 1 has no way to Reactor 2.");
  await press(page, "Review & use");
  await expect(page.getByRole("status")).toContainText("The layout has 1 blocker");
  await checks(page).getByRole("button", { name: /no way to Reactor 2/ }).click();
  await expect(objects(page).getByLabel("Name")).toHaveValue("Reactor 2");
  await fitsItsWidth(page);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  await open(page, "Wall 3");
  await type(objects(page), { "End, east": 8.5 });
  await expect(checks(page)).toContainText("No blockers");
  await add(page, "Robot");
  await press(region(page, "Compare"), "Compare");
  const rates = region(page, "Compare").getByRole("row", { name: /Samples an hour/ }).getByRole("cell");
  await expect(rates).toHaveCount(2);
  const [current, draft] = (await rates.allTextContents()).map(Number);
  expect(draft).toBeGreaterThan(current * 1.1);
  await expect(region(page, "Compare")).toContainText(/The draft delivers \d+ % more/);
  await press(page, "Review & use");
  await answer(page);
  await expect(page.locator(".link-state")).toContainText("The same as revision 3");

  await workspace.visit(page, "/goals/new");
  await page.getByLabel("Title").fill("On the new floor");
  await page.locator("[name=lab][value=snar]").check();
  await page.locator("[name=experiments]").fill("12");
  await press(page, "Create the goal");
  await page.waitForURL(/goals\/[0-9a-f]+$/);
  const newer = page.url().split("/").pop()!;
  await workspace.act(newer, "set-speed", { speed: 1e9 });
  await workspace.visit(page, `/goals/${newer}/lab`);
  await expect(page.locator(".phase")).toContainText("Completed");
  await expect(region(page, "Lab map")).toContainText("layout 3");
  await expect(page.getByRole("link", { name: /^Robot 2/ }).first()).toBeVisible();
  expect(await replay()).toEqual(before);
});

test("a drag waits for no reply, snaps, can be given up or undone, and the bubble keeps clear", async ({ workspace, openPage, hasTouch }) => {
  test.skip(hasTouch, "At 390 px the list is the editor.");
  const page = await openPage("webgl2");
  await workspace.visit(page, "/layouts");
  await page.locator("[data-renderer=webgl2]").waitFor();
  // Two labels give the scale: the zone is at 5, 3.75, and Robot 2 is 3.75 m further east.
  const middle = async (words: string) => {
    const box = (await page.locator(".labels li", { hasText: words }).boundingBox())!;
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  };
  const [zone, robot] = [await middle("Keep out"), await middle("Robot 2")];
  const scale = (robot.x - zone.x) / 3.75;
  const at = (east: number, south: number): [number, number] => [zone.x + (east - 5) * scale, zone.y + (south - 3.75) * scale];
  const drag = async (from: [number, number], to: [number, number]) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 5 });
  };
  const row = (name: string) => objects(page).getByRole("button", { name: new RegExp(`^${name}`) });

  const held: Route[] = [];
  await page.route("**/api/layouts/draft", (route) => void held.push(route), { times: 1 });
  await drag(at(8.25, 0.5), at(7.3, 5.6));
  await expect(row("Reactor 2")).toContainText("7.25, 5.5 m");
  expect(held).toHaveLength(0);
  await page.mouse.up();
  await expect.poll(() => held.length).toBe(1);
  await drag(at(7.25, 5.5), at(3.2, 3.4));
  await expect(row("Reactor 2")).toContainText("3.25, 3.5 m");
  await page.keyboard.press("Escape");
  await page.mouse.up();
  await expect(row("Reactor 2")).toContainText("7.25, 5.5 m");
  await held[0].continue();
  await saved(page);

  const bubble = page.getByRole("group", { name: "Actions" });
  for (const [east, south] of [[0.5, 2.25], [4.25, 0.5], [0.5, 6.25], [7.25, 5.5]]) {
    await page.keyboard.press("Escape");
    await page.mouse.click(...at(east, south));
    const [box, [x, y], half] = [(await bubble.boundingBox())!, at(east, south), 0.5 * scale];
    expect(box.x > x + half || box.x + box.width < x - half || box.y > y + half || box.y + box.height < y - half).toBe(true);
  }
  await press(bubble.getByRole("group", { name: "Robot 1's access point" }), "Place its point");
  await page.mouse.click(...at(6.3, 5.7));
  await expect(objects(page).getByLabel("Along (m)").first()).toHaveValue("-1");
  for (let turn = 0; turn < 4; turn++) await page.keyboard.press("r");
  await expect(row("Reactor 2")).toContainText("7.25, 5.5 m");
  for (let step = 0; step < 6; step++) await page.keyboard.press("Control+z");
  await expect(page.locator(".link-state")).toContainText("The same as revision 1");
  await press(page, "Redo");

  await add(page, "Wall");
  await type(objects(page), { "East (m)": 3, "South (m)": 5.5 });
  await drag(at(2, 5.5), at(4.05, 6.45));
  await page.mouse.up();
  await expect(objects(page).getByLabel("Turn (°)")).toHaveValue("-90");
});

test("the draft resumes, and two tabs never overwrite each other unasked", async ({ workspace, openPage }) => {
  const [first, second] = [await openPage(), await openPage()];
  for (const page of [first, second]) await workspace.visit(page, "/layouts");
  const width = (page: Page) => objects(page).getByLabel("Floor, east (m)");
  await type(objects(first), { "Floor, east (m)": 12 });
  await expect(first.locator(".link-state")).toContainText("Draft saved");
  await type(objects(second), { "Floor, east (m)": 14 });
  await expect(second.getByRole("alert")).toContainText("changed in another tab");
  await first.reload();
  await hydrated(first);
  await expect(width(first)).toHaveValue("12");

  await press(second, "Use the other one");
  await expect(width(second)).toHaveValue("12");
  await press(second, "Undo");
  await saved(second);
  await press(first, "File…");
  const download = first.waitForEvent("download");
  await press(first, "Export the draft");
  await first.getByLabel("A layout file").setInputFiles(await (await download).path());
  await answer(first);
  // It exported what this tab showed, and not the other's later save.
  await expect(width(first)).toHaveValue("12");
  await type(objects(first), { "Floor, east (m)": 11 });
  await first.keyboard.press("Control+z");
  await expect(width(first)).toHaveValue("12");
  await expect(first.getByRole("alert")).toContainText("changed in another tab");
});
