import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "bench",
  timeout: 3_600_000,
  expect: { timeout: 60_000 },
  workers: 1,
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 } },
});
