// The far machine's browser in `./x test network`: it signs in by the phone code, over TLS.

import { chromium, expect } from "@playwright/test";

const [link, words] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
// As a person does, once they have compared the fingerprint.
const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 390, height: 844 } });
await page.goto(link);
await page.getByRole("button", { name: "Sign in" }).click();
await page.getByRole("link", { name: /Across the wire/ }).click();
await expect(page.locator("[data-link=live]")).toBeVisible({ timeout: 30_000 });
await expect(page.getByRole("region", { name: "Returned" })).toContainText(words);
await browser.close();
