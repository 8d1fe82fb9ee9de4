import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { answer, fact, fitsItsWidth, press, region, test } from "./workspace";

const run = promisify(execFile);

test("the example's three agents correct each other and recover a killed worker", async ({ workspace, openPage }) => {
  const env = { HOME: workspace.home, ATELIER: process.env.ATELIER };
  const { stdout } = await run(process.env.PYTHON!, ["../docs/examples/team.py"], { env });
  const goal = /Goal (\w+)/.exec(stdout)![1];
  const claims = ["168 primes below 1000", "303 primes below 2000", "5133 primes below 50000", "9592 primes below 100000"];
  for (const claim of claims) expect(workspace.cli("goal", "status", goal)).toContain(claim);
  expect(workspace.cli("verify", goal)).toMatch(/Signed acts: \d\d\. Artifacts: 5\./);

  const page = await openPage();
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.getByText("Completed · concluded by the lead")).toBeVisible();
  await expect(region(page, "Timeline")).toContainText(/trial recovered.*sieve lost the lease.*objected to Count the primes below 1000 v1/);
  await region(page, "Conclusion").getByRole("link").click();
  for (const claim of claims) await expect(region(page, "Selected")).toContainText(claim);
  await expect(region(page, "Selected")).toContainText("Before: There are 169 primes below 1000.");
  await region(page, "Selected").getByRole("link", { name: "Count the primes below 2000 v1" }).click();
  await expect(fact(page, "Rests on")).toHaveText("Count the primes below 1000 v2");
  await expect(fact(page, "Server saw")).toContainText("A signature by seat 3");
  await expect(fact(page, "Authority")).toHaveText("Agent's own word");
});

test("the Team page invites, admits, pauses and revokes", async ({ workspace, openPage }) => {
  const goal = await workspace.create({ title: "A question" });
  const page = await openPage();
  await workspace.visit(page, `/goals/${goal}/team`);
  await press(page, "Invite…");
  await page.getByLabel("Their name").fill("scout");
  await page.getByText("For an agent").click();
  await page.getByLabel("Lead", { exact: true }).uncheck();
  await press(page, "Invite");
  workspace.cli("join", await page.getByLabel("Invitation link").inputValue(), "--home", "scout");
  await press(page, "Done");
  const scout = page.getByRole("listitem").filter({ hasText: "scout" });
  await expect(scout).toContainText(/Outside agent.*Signs with key \w{16}.*May read, note, ask, work, judge, lab\. Ends in 24 h.*Last heard \d+ s ago/);

  const link = /'(.*)'/.exec(await page.getByText("atelier join").innerText())![1];
  const joining = run(process.env.ATELIER!, ["join", link, "--name", "walk-in", "--home", `${workspace.home}/walk-in`]);
  joining.child.stdin!.end();
  await expect(page.getByText("A device asks to join as “walk-in”")).toBeVisible();
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await fitsItsWidth(page);
  await press(page, "Admit");
  expect((await joining).stdout).toContain("as walk-in");

  await press(scout, "Pause");
  await expect(scout).toContainText("Paused");
  await press(scout, "Revoke…");
  await answer(page);
  await expect(scout).toContainText("Revoked.");
  expect(() => workspace.cli("inbox", "--home", "scout")).toThrow(/has been revoked/);
});
