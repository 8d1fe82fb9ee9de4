import AxeBuilder from "@axe-core/playwright";
import { type Route, expect } from "@playwright/test";
import { answer, fitsItsWidth, hydrated, press, region, test } from "./workspace";

test("a goal is shared without its notes or restricted evidence, and then deleted", async ({ workspace, openPage }) => {
  const goal = await workspace.create({ title: "Which solvent?" });
  await workspace.act(goal, "note", { text: "Between ourselves" });
  await workspace.act(goal, "attach", { file: { name: "prices.txt", base64: btoa("Trade secret") }, restricted: true });
  const [owner, reader] = [await openPage(), await openPage()];
  await workspace.visit(owner, `/goals/${goal}/team`);
  await press(owner, "Share…");
  await press(owner, "Make the link");
  await reader.goto(await owner.getByRole("textbox", { name: /^Link/ }).inputValue());
  await press(owner, "Done");
  await hydrated(reader);

  await expect(reader.getByRole("link", { name: /Chat|Members/ })).toHaveCount(0);
  await region(reader, "Returned").getByRole("link", { name: /prices.txt.*restricted/ }).click();
  await expect(region(reader, "Selected")).toContainText("It is restricted");
  expect(await reader.content()).not.toMatch(/Between ourselves|Trade secret/);
  expect((await new AxeBuilder({ page: reader }).analyze()).violations).toEqual([]);
  await workspace.act(goal, "restrict", { version: 1, lift: true });
  await expect(region(reader, "Selected")).toContainText("Trade secret");

  await fitsItsWidth(owner);
  await press(owner, "Delete…");
  await expect(owner.getByRole("dialog")).toContainText("1 note");
  await answer(owner);
  await expect(owner.getByText("There are no goals yet")).toBeVisible();
  await expect(reader.getByRole("heading", { name: /This link has ended/ })).toBeVisible();
});

test("a page that was cut off while its goal was deleted does not go on showing it", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create({ title: "Which solvent?" })];
  await page.route("**/stream*", (route) => route.abort());
  await workspace.visit(page, `/goals/${goal}`);
  workspace.cli("goal", "delete", goal, "--yes");
  await expect(page.getByText("There is no such goal")).toBeVisible();
});

test("a revision keeps the inputs that the form has no field for, and a late refusal is told", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create({ title: "Which solvent?" })];
  await workspace.act(goal, "attach", { file: { name: "prices.txt", base64: btoa("Cheap") } });
  const task = (await workspace.act(goal, "ask", { to: 1, title: "Choose" })).id;
  await workspace.act(goal, "done", { task, content: { finding: { claim: "THF" } }, inputs: [1] });
  await workspace.visit(page, `/goals/${goal}?select=task-${task}`);
  await press(page, "Revise…");
  await expect(page.getByLabel("It rests on prices.txt")).toBeChecked();
  await answer(page, { Claim: "DMF" });
  expect(workspace.status(goal).versions.at(-1)).toMatchObject({ number: 2, inputs: [{ id: 1 }] });

  const held = new Promise<Route>((resolve) => page.route("**/commands/done", resolve));
  await press(page, "Revise…");
  await press(page.getByRole("dialog"), "Return");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  await (await held).abort();
  await expect(page.locator(".notice")).toContainText("The server did not answer");
});
