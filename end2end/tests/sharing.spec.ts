import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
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
