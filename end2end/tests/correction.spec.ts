import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { answer, campaign, fact, fitsItsWidth, hydrated, press, region, test } from "./workspace";

test("a correction can be followed from claim to adoption, and replayed", async ({ workspace, openPage }) => {
  const page = await openPage();
  const goal = await workspace.create(campaign(1));
  await workspace.act(goal, "stop");
  const fast = await workspace.create(campaign(600, 9));
  await workspace.visit(page, `/goals/${fast}`);
  await expect(page.getByText("Completed · budget spent")).toBeVisible({ timeout: 60_000 });

  const { conclusion, cursor } = workspace.status(fast);
  const card = region(page, "Conclusion");
  await expect(card).toContainText(conclusion.headline);
  await expect(card.locator("s")).toHaveText(conclusion.turning_point.fallen);
  const steps = region(page, "What changed the conclusion").getByRole("link");
  await expect(steps.locator("strong")).toHaveText(conclusion.story.map((moment: { text: string }) => moment.text));
  await expect(steps).toContainText(["Analyst returned", "Critic objected", "v2", "no objection", "Verifier accepted", "Scientist adopted"]);

  await steps.last().click();
  await expect(fact(page, "Accepted")).toHaveText("Verifier, this version");
  await expect(fact(page, "Adopted")).toHaveText("Scientist");
  await expect(fact(page, "Cost")).toHaveText("Not measured");
  await expect(page.locator(".diff del")).toContainText(conclusion.turning_point.fallen);
  await expect(page.locator(".diff ins").first()).toContainText(conclusion.headline);
  const read = workspace.cli("goal", "read", fast, String(conclusion.findings[0].version));
  expect(read).toContain(await fact(page, "Still valid").innerText());
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.reload();
  await hydrated(page);
  await region(page, "Selected").getByRole("link", { name: "Round 1 analysis v1" }).first().click();
  await expect(fact(page, "Still valid")).toHaveText("No. A newer version exists");
  await page.goBack();
  await expect(fact(page, "Adopted")).toHaveText("Scientist");
  await press(page, "Close");

  await press(page, "▶ Replay the turning point");
  await expect(page.getByText("Historical · replay")).toBeVisible();
  await expect(card).toContainText("Nothing adopted yet");
  await expect(region(page, "Returned")).toContainText("Objection open");
  await press(page, "Hold");
  await expect(page.getByRole("button", { name: /Run again|Stop|Accept|Send|New task/ })).toHaveCount(0);
  await page.getByLabel("Replay position").fill("1");
  await expect(region(page, "Who owes what")).toContainText("No task is open");
  await press(page, "Next");
  await expect(page.locator(".replay label")).toHaveText("Historical · Analyst returned Round 1 analysis v1");
  await press(page, "Next");
  await expect(page.locator(".replay label")).toHaveText("Historical · Critic objected to Round 1 analysis v1");
  await press(page, "Previous");
  await expect(region(page, "Returned")).toContainText("Not reviewed");
  await fitsItsWidth(page);
  await press(page, "Back to now");
  await expect(card).toContainText(conclusion.headline);
  expect(workspace.status(fast).cursor).toBe(cursor);

  await page.goto(`${workspace.url}/goals/${goal}`);
  await expect(page.getByText("Completed · stopped")).toBeVisible();
  await expect(card).toContainText("Nothing adopted yet");
});

test("the owner takes over, pauses, hands back and stops, and each says what it did", async ({ workspace, openPage }) => {
  const page = await openPage();
  const goal = await workspace.create(campaign(1));
  await workspace.visit(page, `/goals/${goal}`);
  const notice = page.getByRole("status");
  await press(page, "Take over…");
  await answer(page);
  await expect(notice).toContainText("Scientist adopts nothing more");
  await expect(page).toHaveTitle("(1) Coupling · Atelier");
  await press(page, "Start the next round");
  await expect(region(page, "Who owes what")).toContainText(/Planner → Owner.*Not picked up yet/);
  await press(page, "Pause");
  await expect(notice).toContainText("Planner holds “Round 1 plan” until you resume.");
  expect(workspace.status(goal).phase).toBe("paused");
  await press(page, "Resume");
  await press(page, "Hand back…");
  await answer(page);
  await expect(region(page, "Who owes what")).toContainText("Planner → Scientist");

  await press(page, "Dismiss");
  await press(page, "Revise the goal…");
  await answer(page, { Title: "Smaller", Experiments: "20" });
  await expect(region(page, "About this goal")).toContainText("0 of 20");
  await press(page, "Stop…");
  await expect(page.getByRole("dialog")).toContainText("Lab no longer owes “Round 1 readings”.");
  await answer(page);
  expect(workspace.status(goal)).toMatchObject({ title: "Smaller", phase: "completed", outcome: "stopped" });
});

test("a lost connection shows its age, and an unsent note survives a reload and is sent once", async ({ workspace, openPage }) => {
  const page = await openPage();
  const goal = await workspace.create({ title: "A question" });
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.locator("[data-link=live]")).toBeVisible();
  await workspace.kill();
  await expect(page.getByText(/Disconnected · facts are \d+ s old/)).toBeVisible();
  await page.getByLabel("Note", { exact: true }).fill("While you were out");
  await press(page, "Send");
  const notes = region(page, "Notes");
  await expect(notes).toContainText(/Queued\s*While you were out/);

  // The first try reaches the server and its answer is lost, which is the hardest case.
  await page.route("**/commands/note", async (route) => route.fetch().then(() => route.abort(), () => route.abort()));
  await workspace.start();
  await expect.poll(() => workspace.status(goal).notes.length).toBe(1);
  await page.goto("about:blank");
  await page.unrouteAll({ behavior: "wait" });
  await page.goto(`${workspace.url}/goals/${goal}`);
  await expect(page.locator("[data-link=live]")).toBeVisible();
  await expect(notes).not.toContainText("Queued");
  await expect(notes.locator(".status")).toHaveText(["Delivered"]);
  expect(workspace.status(goal).notes).toHaveLength(1);
});

test("markup, script and bidirectional controls stay inert text", async ({ workspace, openPage }) => {
  const hostile = `</script></title><img src=x onerror="document.title='ran'">\u202Eabc`;
  const shown = hostile.replace("\u202E", "[U+202E]");
  const goal = await workspace.create({ title: hostile, purpose: hostile });
  const task = (await workspace.act(goal, "ask", { to: 1, title: hostile })).id;
  const sources = [{ origin: { doi: "10.1/<b>x" }, quotation: hostile }];
  const version = (await workspace.act(goal, "done", { task, content: { finding: { claim: hostile, detail: hostile, sources } } })).id;
  const page = await openPage();
  await workspace.visit(page, `/goals/${goal}?select=version-${version}`);
  await workspace.act(goal, "note", { text: hostile });
  for (const place of [page.locator("h1"), region(page, "Notes"), page.locator("blockquote")]) await expect(place).toContainText(shown);
  await expect(page.locator(".markdown")).toContainText("<img src=x");
  await expect(page).toHaveTitle(`(1) ${shown} · Atelier`);
  await expect(page.locator("img")).toHaveCount(0);
  expect(await page.locator("body").innerText()).not.toContain("\u202E");
  await fitsItsWidth(page);
});
