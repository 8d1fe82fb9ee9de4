import { expect } from "@playwright/test";
import { exec } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { Workspace, campaign, hydrated, region, test } from "./workspace";

const RESTART = process.env.ATELIER_TEST_POSTGRES_RESTART;

/** Each request goes to the next of the servers that are up. */
async function balance(servers: Workspace[]) {
  let turn = 0;
  const balancer = createServer((asked, answer) => {
    const { method, headers, url } = asked;
    const passed = request(servers[turn++ % servers.length].url + url, { method, headers }, (given) => {
      given.pipe(answer.writeHead(given.statusCode!, given.headers));
      given.on("error", () => answer.destroy());
    });
    asked.pipe(passed).on("error", () => answer.destroy());
  });
  await once(balancer.listen(0, "127.0.0.1"), "listening");
  return balancer;
}

test("of three servers one is killed, the database restarts, and nothing is lost", async ({ openPage }) => {
  test.skip(!RESTART, "./x test cluster");
  const servers = [0, 1, 2].map(() => new Workspace());
  const all = [...servers];
  await Promise.all(servers.map((server) => server.start(["--no-example", "--database-url", `${process.env.ATELIER_TEST_POSTGRES}/postgres`])));
  const balancer = await balance(servers);
  try {
    const front = Object.assign(new Workspace(), { url: `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`, token: servers[0].token });
    all.push(front);
    // Whichever server creates a goal asks for its lease first, so the first holds some of these.
    const goals: string[] = [];
    for (const server of [servers[0], servers[0], servers[0], servers[1]]) goals.push(await server.create(campaign(400, 36)));
    const pages = [await openPage(), await openPage()];
    for (const page of pages) await front.visit(page, `/goals/${goals[0]}`);

    const sent: string[] = [];
    let writing = true;
    const writer = (async () => {
      while (writing) {
        const text = `Note ${sent.length}`;
        const headers = { authorization: `Bearer ${front.token}`, "idempotency-key": text };
        const answer = await fetch(`${front.url}/api/goals/${goals[0]}/notes`, { method: "POST", headers, body: JSON.stringify({ text }) }).catch(() => null);
        if (answer?.ok) sent.push(text);
        else expect([undefined, 503]).toContain(answer?.status);
        await pages[0].waitForTimeout(150);
      }
    })();
    await pages[0].waitForTimeout(1000);

    const killed = Date.now();
    await servers.shift()!.kill();
    await promisify(exec)(RESTART!);
    const clocks = () => Promise.all(goals.map(async (goal) => (await (await pages[0].request.get(`${front.url}/api/goals/${goal}`)).json()).workcell?.floor.clock));
    await expect.poll(clocks).not.toContain(undefined);
    const stood = await clocks();
    await expect.poll(async () => (await clocks()).every((clock, index) => clock > stood[index]), { timeout: 30_000, intervals: [200] }).toBe(true);
    console.log(`Every goal had moved on ${Date.now() - killed} ms after the kill.`);

    writing = false;
    await writer;
    for (const goal of goals) await front.act(goal, "set-speed", { speed: 1e9 });
    for (const page of pages) {
      await expect(page.locator(".phase")).toContainText("Completed", { timeout: 60_000 });
      await expect(region(page, "Notes")).toContainText(sent.at(-1)!);
    }
    const shown = await region(pages[0], "Conclusion").textContent();
    await pages[1].reload();
    await hydrated(pages[1]);
    await expect(region(pages[1], "Conclusion")).toHaveText(shown!);
    const { notes } = await (await pages[0].request.get(`${front.url}/api/goals/${goals[0]}/notes`)).json();
    expect(notes.map((note: { text: string }) => note.text).slice(0, sent.length)).toEqual(sent);
    await Promise.all(pages.map((page) => page.close()));
  } finally {
    balancer.closeAllConnections();
    balancer.close();
    for (const server of all) await server.kill().then(() => rmSync(server.home, { recursive: true }));
  }
});
