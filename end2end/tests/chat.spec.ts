import AxeBuilder from "@axe-core/playwright";
import { type Page, expect } from "@playwright/test";
import { Script } from "./script";
import { answer, campaign, fitsItsWidth, hydrated, press, region, test } from "./workspace";

let script: Script;
test.beforeEach(async () => void (script = await new Script().start()));
test.afterEach(() => script.stop());

async function say(page: Page, words: string) {
  await page.getByLabel("Message", { exact: true }).fill(words);
  await page.keyboard.press("Enter");
}

async function isSound(page: Page) {
  await fitsItsWidth(page);
  for (const tabs of await page.getByRole("navigation", { name: "Views" }).all()) expect((await tabs.boundingBox())!.height).toBeLessThan(52);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
}

test("with no model, the chat is the team's note thread", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create({ title: "A question" })];
  await workspace.visit(page, `/goals/${goal}/chat`);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await say(page, "The first <b>note</b>");
  await expect(page.getByRole("log")).toContainText("The first <b>note</b>");
  for (let count = 2; count <= 70; count++) await workspace.act(goal, "note", { text: `Note ${count}` });
  await expect(page.getByText("Note 70")).toBeInViewport();
  await press(page, "Show earlier notes");
  await expect(page.getByRole("article")).toHaveCount(70);
  await isSound(page);
});

test("a model is set up, replies across a reload, is stopped, and proposes a change", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create({ title: "A question" })];
  await workspace.signIn(page, "/settings");
  script.cue({ status: 401 }, { answer: { ready: true } });
  await page.getByLabel("Address").first().fill(script.url);
  await page.getByLabel("Its name at that address").fill("script");
  await press(page, "Save and test");
  await expect(page.getByRole("alert")).toContainText("refused the key");
  await press(page, "Save and test");
  await expect(page.getByRole("status")).toContainText("fits the schema");
  await isSound(page);

  await workspace.visit(page, `/goals/${goal}/chat`);
  script.cue({ tool: "read", with: {} }, { trail: '{"reply": "Nothing has been' });
  await say(page, "How is it going?");
  await say(page, "Call it: Why is it blue?");
  const reply = region(page, "Reply");
  await expect(reply).toContainText("Nothing has been");
  await page.reload();
  await hydrated(page);
  await expect(reply).toContainText(/Writing · \d+ s.*Reading the record.*Nothing has been/);
  await expect(page.getByText("Queued, behind 1")).toBeVisible();
  expect(script.asked).toBe(4);
  await isSound(page);

  script.cue({ tool: "propose_change", with: { title: "Why is it blue?" } }, { answer: { reply: "It waits for you." } });
  await press(reply, "Stop");
  await expect(page.getByRole("log")).toContainText(/stopped.*Nothing has been.*It waits for you/);
  await expect(page.getByText(/^\d\d % context left/)).toBeVisible();
  await isSound(page);
  await press(region(page, "Proposal"), "Confirm");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Why is it blue?");
});

test("a model takes a seat, asks for the owner when it fails, and leaves a record", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create(campaign(1, 12))];
  await workspace.post("/api/settings/endpoint", { url: script.url, model: "script" });
  await workspace.visit(page, `/goals/${goal}/team`);
  await press(page, "Add a model…");
  await page.getByLabel("Profile").selectOption("Planner");
  await answer(page);
  await expect(page.getByRole("list", { name: "Members" })).toContainText("Language model");
  await workspace.act(goal, "set-speed", { speed: 1e9 });
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.getByText("The endpoint refused the request.").first()).toBeVisible();
  await press(page, "Remove…");
  await answer(page);
  await expect(page.locator(".phase")).toContainText("Completed");

  await page.goto(`${workspace.url}/goals/${goal}/evidence`);
  script.cue({ answer: { chain: "It was planned [S1].", reasoning: "It follows [N1]." } });
  await press(page, "Explain in words");
  await isSound(page);
  await region(page, "Explanation").getByRole("link").last().click();
  await expect(page.getByRole("complementary", { name: "Selected" })).toBeVisible();
  await page.goto(`${workspace.url}/goals/${goal}/model-runs`);
  await expect(page.getByRole("list", { name: "Runs" })).toContainText(/Explainer.*Model Planner/s);
  await isSound(page);
});
