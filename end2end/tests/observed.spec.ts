import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { fact, fitsItsWidth, hydrated, press, region, test } from "./workspace";

test("a hook log is uploaded, and its agents are shown as observed", async ({ workspace, openPage }) => {
  const helper = { agent_id: "a1", agent_type: "Explore" };
  const events = [["UserPromptSubmit", {}], ["SubagentStart", helper], ["SubagentStop", helper], ["Stop", {}]] as const;
  const lines = events.map(([name, more]) => JSON.stringify({ hook_event_name: name, session_id: "s", ...more }));
  const page = await openPage("webgl2");
  await workspace.visit(page, "/");
  await press(page, "Observe agents…");
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.getByLabel("Its file").setInputFiles({ name: "hooks.jsonl", mimeType: "text/plain", buffer: Buffer.from(lines.join("\n")) });
  await press(page, "Import");
  await page.waitForURL(/goals\/[0-9a-f]+$/);
  await hydrated(page);

  await expect(page.locator(".phase")).toHaveText("Watching");
  await expect(region(page, "Conclusion")).toContainText("Joined through MCP");
  await expect(region(page, "Timeline")).toContainText("Delegated");
  await fitsItsWidth(page);
  await region(page, "Observed").getByRole("link", { name: /^Claude Code/ }).click();
  await expect(fact(page, "Source")).toHaveText("Claude Code, from a file");
  await expect(fact(page, "Tokens")).toHaveText("Unknown");
  await expect(fact(page, "Passed work to")).toHaveText("Explore (Claude Code), 1 time");
});
