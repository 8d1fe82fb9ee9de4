// The official MCP conformance suite against /mcp. docs/agents.md says why the other scenarios do not apply.

import { expect } from "@playwright/test";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { test } from "./tests/workspace";

const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
/** Each scenario, with its checks that need the suite's own fixture tools, or prompts or resources. */
const SCENARIOS = {
  "server-initialize": [],
  "server-stateless": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
  ],
  ping: [],
  "tools-list": [],
  caching: [
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
  ],
  "dns-rebinding-protection": [],
  "http-header-validation": [],
};

/** The suite cannot send a token, so this adds one. It passes on any Host or Origin but its own. */
async function withToken(url: string, token: string) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    if (headers.host === own.host) headers.host = new URL(url).host;
    if (headers.origin === own.origin) headers.origin = new URL(url).origin;
    const passed = request(url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const own = new URL(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`);
  return own.href;
}

for (const [scenario, inapplicable] of Object.entries(SCENARIOS)) {
  test(scenario, async ({ workspace }) => {
    const goal = await workspace.create({ title: "A question" });
    const grant = JSON.parse(workspace.cli("invite", goal, "--name", "suite", "--bearer-only", "--json"));
    const words = ["--yes", SUITE, "server", "--url", await withToken(grant.url, grant.token), "--scenario", scenario];
    const { stdout } = await promisify(execFile)("npx", words, { cwd: workspace.home }).catch((failure) => failure);
    expect(stdout).toMatch(new RegExp(`Passed: [1-9]\\d*/\\d+, ${inapplicable.length} failed`));
    expect([...stdout.matchAll(/\[([\w-]+) *\] \S*FAILURE/g)].map((found) => found[1])).toEqual(inapplicable);
  });
}
