// A scientist's own problem: a spreadsheet in, results typed at the bench, and the evidence out.

import { type Page, expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { benchGoal, campaign, fitsItsWidth, hydrated, press, region, test } from "./workspace";

// Fifteen made-up rows under a title, with dates, notes, two outcomes, per cent cells, "85%", "<5" and "PENDING".
const WORKBOOK = fileURLToPath(new URL("screen.xlsx", import.meta.url));

const item = (page: Page, name: string) => page.getByRole("listitem", { name, exact: true });
const sheet = (page: Page, title: string) => page.locator(".run-sheet", { has: page.getByRole("heading", { name: title, exact: true }) });

test("a spreadsheet alone yields five untried conditions", async ({ workspace, openPage }) => {
  const page = await openPage();
  await workspace.visit(page, "/goals/new");
  await page.getByLabel("Title").fill("Amide coupling");
  await page.locator("[name=table]").setInputFiles(WORKBOOK);
  await expect(page.getByRole("status")).toContainText(/Read 15 rows.*“dmf” is read as “DMF”.*row 18: no value.*row 9: “<5” is a bound/s);
  const roles = { Exp: "ignore", Date: "ignore", Solvent: "vary", "Temp (°C)": "vary", Yield: "max", Purity: "also", Notes: "ignore" };
  for (const [name, role] of Object.entries(roles)) await expect(item(page, name).getByLabel("Role")).toHaveValue(role);
  await expect(item(page, "Temp (°C)").getByLabel("Step")).toHaveValue("5");
  await item(page, "Purity").getByLabel("Limit").fill("> 92");
  await fitsItsWidth(page);
  await press(page, "Create the goal");

  await expect(page.locator(".run")).toHaveCount(5);
  const proposed = await page.locator(".run dl").evaluateAll((runs) => runs.map((run) => [...run.querySelectorAll("dd")].map((cell) => cell.innerText.trim()).join()));
  const past = workspace.cli("goal", "export", page.url().split("/").at(-2)!).split("\n").filter((line) => line.includes(",history,"));
  expect([new Set(proposed).size, past.length]).toEqual([5, 15]);
  for (const conditions of proposed) {
    expect(conditions).toMatch(/^(DMF|MeCN|THF),(DIPEA|Et3N),\d[05] °C,(1(\.\d)?|2)$/);
    expect(past.join("\n")).not.toContain(`,${conditions.replace(" °C", "")},`);
  }
});

test("the form asks what a word among the results means, and headings give the units", async ({ workspace, openPage }) => {
  const page = await openPage();
  await workspace.visit(page, "/goals/new");
  await page.getByLabel("Title").fill("Suzuki");
  const table = "Heat (°C),Pd (mol%),Ligand (mol%),Yield (%)\n60,1,2,32\n80,2,5,n.d.\n100,3,4,51\n90,5,9,70\n";
  await page.locator("[name=table]").setInputFiles({ name: "past.csv", mimeType: "text/csv", buffer: Buffer.from(table) });
  await page.getByLabel("Read “n.d.” as").fill("0");
  await press(page, "Create the goal");
  await expect(sheet(page, "Round 1")).toBeVisible();
  await expect(page.locator(".run dl").first()).toContainText(/Heat\d+ °C/);
  await page.getByRole("link", { name: "Studio" }).click();
  await expect(region(page, "About this goal")).toContainText("Yield (%): “n.d.” is read as 0.");
});

test("parameters can be typed in, and a mistake keeps them", async ({ workspace, openPage }) => {
  const page = await openPage();
  await workspace.visit(page, "/goals/new");
  await page.getByLabel("Title").fill("Blend");
  await press(page, "Add another");
  await item(page, "Column 1").getByLabel("Name").fill("gloss");
  for (const [column, name] of [["Column 2", "resin"], ["Column 3", "filler"]]) {
    for (const [label, value] of [["Name", name], ["From", "0,1"], ["To", "0.9"]]) await item(page, column).getByLabel(label, { exact: true }).fill(value);
  }
  await page.getByLabel("Constraints").fill("resin + filer = 1");
  await press(page, "Create the goal");
  await expect(page.getByRole("alert")).toContainText("Did you mean “filler”?");
  await page.getByLabel("Constraints").fill("resin + filler = 1");
  await press(page, "Create the goal");
  await expect(page.locator(".run")).toHaveCount(5);
  const [resin, filler] = (await page.locator(".run").first().locator("dd").allInnerTexts()).map(Number);
  expect(resin + filler).toBeCloseTo(1);
});

test("three rounds at the bench, with one corrected entry", async ({ workspace, openPage }) => {
  const [page, goal] = [await openPage(), await workspace.create(benchGoal)];
  await workspace.visit(page, `/goals/${goal}`);
  await page.getByRole("link", { name: "Open the run sheet" }).click();
  await hydrated(page);
  const enter = async (title: string, results: Record<number, string>) => {
    for (const [run, result] of Object.entries(results)) await item(page, `Run ${run}`).getByLabel("yield").fill(result);
    await press(sheet(page, title), `Save ${title.toLowerCase()}`);
  };
  await enter("Round 1", { 3: "850" });
  await expect(page.getByRole("alert")).toContainText("Run 3: 850 is well over 100 %");
  await enter("Round 1", { 3: "105" });
  await expect(sheet(page, "Round 1")).toContainText("1 of 3 entered");
  await item(page, "Run 1").getByLabel("yield").fill("12");
  await page.reload();
  await hydrated(page);
  await expect(item(page, "Run 1").getByLabel("yield")).toHaveValue("12");
  await item(page, "Run 2").getByText("Skip, failed").click();
  await item(page, "Run 2").getByLabel("Outcome").selectOption("failed");
  await enter("Round 1", { 1: "fourty" });
  await expect(page.getByRole("alert")).toContainText("Run 1: “fourty” for yield is not a number");
  await expect(page.locator(".run", { hasText: "is not a number" })).toHaveAccessibleName("Run 1");
  await expect(item(page, "Run 1").getByLabel("yield")).toBeInViewport();
  await enter("Round 1", { 1: "40,5" });
  await expect(page.locator(".best")).toContainText("105 %");

  await item(page, "Run 4").getByText("Skip, failed").click();
  await item(page, "Run 4").getByLabel("temperature").fill("52.5");
  await enter("Round 2", { 4: "88%", 5: "<5" });
  await item(page, "Run 6").getByLabel("yield").fill("61");
  await press(sheet(page, "Round 2"), "Go on without the rest…");
  await press(page.getByRole("dialog"), "Go on");
  await expect(sheet(page, "Round 2")).toContainText("3 of 4 entered");
  await expect(sheet(page, "Round 3")).toBeVisible();
  await fitsItsWidth(page);
  await sheet(page, "Round 1").locator("summary").first().click();
  await enter("Round 1", { 3: "85.0" });
  await expect(page.locator(".best")).toContainText(/88\.0 %.*52\.5 °C/);
  await expect(sheet(page, "Round 3")).toContainText("proposed before an earlier entry was corrected");
  expect(workspace.cli("goal", "status", goal, "--json")).toContain("run 3 is corrected from yield 105, and its result is 85");
  expect(workspace.cli("goal", "export", goal)).toMatch(/^3,.*,yield 105\s*$/m);

  const downloading = page.waitForEvent("download");
  await sheet(page, "Round 3").getByRole("link", { name: "Download the sheet" }).click();
  let value = 88;
  const filled = readFileSync(await (await downloading).path(), "utf8").replaceAll(/(New conditions.*),,/g, (_, run) => `${run},${++value},`);
  await press(sheet(page, "Round 3"), "Upload…");
  await page.getByRole("dialog").getByLabel("File").setInputFiles({ name: "sheet.csv", mimeType: "text/csv", buffer: Buffer.from(filled) });
  await press(page.getByRole("dialog"), "Upload");
  await expect(page.locator(".best")).toContainText("91.0 %");

  await page.locator(".best").click();
  await expect(page.locator(".badges")).toContainText(/6 of 6 stages.*Human-supplied.*1 reading corrected by hand.*1 run failed/s);
  await page.getByRole("link", { name: "Round 1", exact: true }).click();
  await expect(region(page, "Gaps")).toContainText("Round 1 analysis v1 no longer holds. An input has changed.");
  await fitsItsWidth(page);
});

test("the evidence is read in three views with one selection, annotated and exported, with no script", async ({ workspace, openPage }) => {
  const page = await openPage("none", { javaScriptEnabled: false });
  const goal = await workspace.create(campaign(1e9, 40));
  await expect.poll(() => workspace.status(goal).phase).toBe("completed");
  await workspace.signIn(page, `/goals/${goal}/evidence`);
  await expect(region(page, "Conclusion")).toContainText(/95 % interval [\d.]+ to [\d.]+, from \d repeats/);
  await expect(page.locator(".badges")).toContainText(/8 of 8 stages.*Simulated.*readings corrected.*None/s);
  const analysis = region(page, "How the analysis got there");
  await analysis.getByRole("link", { name: /Decision Divide/ }).click();
  for (const view of ["Graph", "Timeline"]) {
    await analysis.getByRole("link", { name: view, exact: true }).click();
    await expect(page.locator(".node[aria-current]")).toContainText("Divide");
  }
  const drawer = page.getByRole("complementary");
  await expect(drawer).toContainText(/Leave them out.*Rejected.*Rests on/s);
  await drawer.getByLabel("Your note").fill("Is the gain <really> constant?");
  await press(drawer, "Add the note");
  await expect(drawer).toContainText("Is the gain <really> constant?");
  await drawer.getByRole("link", { name: "Close" }).click();
  await press(page, "Mark as reviewed");
  await expect(drawer).toContainText("Owner marked it as reviewed");

  const standards = page.getByRole("figure").filter({ hasText: "Standards by detector" });
  await standards.getByText("Table", { exact: true }).click();
  await expect(standards.getByRole("cell", { name: "Detector B" }).first()).toBeVisible();
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export report" }).click();
  const report = test.info().outputPath("report.html");
  await (await downloading).saveAs(report);
  await page.goto(`file://${report}`);
  await expect(page.getByRole("figure")).toHaveCount(7);
  await expect(region(page, "Conclusion")).toHaveCSS("border-top-left-radius", "10px");
});
