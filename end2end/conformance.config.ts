import { defineConfig } from "@playwright/test";

export default defineConfig({ testMatch: "conformance.ts", timeout: 120_000, reporter: "list" });
