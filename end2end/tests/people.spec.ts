import AxeBuilder from "@axe-core/playwright";
import { type Page, expect } from "@playwright/test";

import { answer, fitsItsWidth, hydrated, press, region, test } from "./workspace";

const needs = (page: Page) => region(page, "Needs attention");
const paper = (text: string) => ({ name: "paper.txt", mimeType: "text/plain", buffer: Buffer.from(text) });

test("two people with no lab: objection, rejection, revision, acceptance, adoption and a stale source", async ({ workspace, openPage }) => {
  const [owner, guest] = [await openPage(), await openPage()];
  await workspace.visit(owner, "/");
  await expect(owner.getByText("There are no goals yet")).toBeVisible();
  await owner.getByRole("link", { name: "New goal" }).click();
  await hydrated(owner);
  await owner.getByLabel("Title").fill("Does it melt in the post?");
  await owner.getByLabel("No lab").check();
  await owner.getByLabel("good enough answer").fill("A melting point with a source");
  await press(owner, "Create the goal");
  await expect(needs(owner)).toContainText("Ask someone for the first piece of work");
  await hydrated(owner);
  const goal = owner.url().split("/").pop()!;
  const card = region(owner, "Conclusion");

  await press(needs(owner), "Invite…");
  await owner.getByLabel("Their name").fill("chemist");
  await press(owner, "Invite");
  const link = await owner.getByLabel("Invitation link").inputValue();
  await press(owner, "Done");
  await guest.goto(link);
  await press(guest, "Join");
  await hydrated(guest);
  expect((await (await fetch(link)).text())).toContain("This invitation was used");

  await press(owner, "Attach a file");
  await owner.getByLabel("File").last().setInputFiles(paper("It softens at 35 °C and melts at 41 °C."));
  await answer(owner);
  await press(needs(owner), "New task…");
  await answer(owner, { "What do you need?": "Melting point" });
  await expect(region(owner, "Who owes what")).toContainText(/chemist → Owner\s*Melting point\s*Not picked up yet/);

  await expect(guest).toHaveTitle(/^\(1\)/);
  await press(needs(guest), "Return a finding…");
  await guest.getByLabel("Claim").fill("It melts at 35 °C.");
  await guest.getByRole("dialog").getByLabel("From").selectOption({ label: "paper.txt" });
  await guest.getByLabel("Quotation").fill("melts at 35 °C");
  await press(guest.getByRole("dialog"), "Return");
  await expect(guest.getByRole("alert")).toContainText("The quotation is not in paper.txt");
  await answer(guest, { Quotation: "softens at 35 °C" });
  await expect(region(guest, "Returned")).toContainText("Not reviewed");
  await expect(guest.getByRole("button", { name: "Accept…" })).toHaveCount(0);

  await press(needs(owner), "Object…");
  await answer(owner, { "What is wrong": "That is the softening point." });
  await expect(needs(guest)).toContainText("That is the softening point.");
  await press(needs(guest), "Revise…");
  await answer(guest, { Claim: "It melts at 14 °C.", Quotation: "melts at 41 °C" });
  await expect(needs(owner)).toContainText("Does Melting point v2 answer your objection?");
  await expect(owner.getByRole("button", { name: "Accept…" })).toHaveCount(0);
  await press(needs(owner), "Withdraw objection to v1…");
  await answer(owner, { Why: "It now quotes the right words." });
  await press(needs(owner), "Reject…");
  await answer(owner, { "What did you check": "The digits are swapped." });
  await expect(region(owner, "Returned")).toContainText("Rejected");
  await expect(card).toContainText("Nothing adopted yet");

  await press(needs(guest), "Revise…");
  await answer(guest, { Claim: "It melts at 41 °C." });
  await press(needs(owner), "Accept…");
  await answer(owner, { "What did you check?": "Read the paper." });
  await expect(region(guest, "Returned")).toContainText("Accepted · not adopted");
  await expect(card).toContainText("Nothing adopted yet");

  await owner.getByRole("link", { name: "Needs you 1" }).click();
  await hydrated(owner);
  await expect(region(owner, "Needs you")).toContainText("This exact version enters the conclusion.");
  expect((await new AxeBuilder({ page: owner }).analyze()).violations).toEqual([]);
  await press(owner, "Adopt");
  await expect(region(guest, "Conclusion")).toContainText(/It melts at 41 °C\..*Human-supplied.*Accepted.*Adopted/);
  expect(workspace.cli("goal", "status", goal)).toContain("Owner accepted Melting point v3, and Owner adopted it.");

  await workspace.visit(owner, `/goals/${goal}?select=version-1`);
  await press(owner, "Attach a new version…");
  await owner.getByLabel("File").last().setInputFiles(paper("Erratum: it melts at 43 °C."));
  await answer(owner);
  await press(owner, "Close");
  await expect(card).toContainText("Flagged: an input has changed");
  await expect(card).not.toContainText("✓ Accepted");
  await expect(owner.getByRole("button", { name: "Complete…" })).toHaveCount(0);
  expect(workspace.cli("goal", "status", goal)).toContain("No longer holds. An input has changed.");

  await owner.getByLabel("Note", { exact: true }).fill("See the erratum.");
  await press(owner, "Send");
  const status = region(owner, "Notes").locator(".notes .status");
  await expect(status).toHaveText("Delivered");
  await press(guest, "Mark read");
  await expect(status).toHaveText("Read");
  await press(needs(guest), "Revise…");
  await guest.getByLabel("The note that this acts on").selectOption({ index: 1 });
  await answer(guest, { Claim: "It melts at 43 °C.", Quotation: "melts at 43 °C" });
  await expect(status).toHaveText("Applied");
  await press(needs(owner), "Accept…");
  await answer(owner, { "What did you check?": "Read the erratum." });
  await press(needs(owner), "Adopt");
  await press(needs(owner), "Complete…");
  await answer(owner, { "success criteria": "It has a melting point and a source." });

  await card.getByRole("link").click();
  await expect(region(owner, "Selected")).toContainText(/It melts at 43 °C\.\s*Before: It melts at 41 °C\./);
  await fitsItsWidth(owner);
  expect(workspace.status(goal)).toMatchObject({ phase: "completed", conclusion: { number: 2, headline: "It melts at 43 °C." } });
});

test("work that nobody picks up is flagged, and a silent goal is called quiet", async ({ workspace, openPage }) => {
  const goal = await workspace.create({ title: "A question" });
  await workspace.act(goal, "ask", { to: 1, title: "Weigh it" });
  const page = await openPage();
  await workspace.visit(page, `/goals/${goal}`);
  await expect(page.locator("[data-link=live]")).toBeVisible();
  // The page takes the server's time from each heartbeat, so its own clock must keep running ahead.
  await page.evaluate(() => {
    let ahead = Date.now();
    Date.now = () => (ahead += 400_000);
  });
  await expect(region(page, "Who owes what")).toContainText("Nobody has picked it up for");
  await expect(page.getByText(/Live · quiet for/)).toBeVisible();
});
