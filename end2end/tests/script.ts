// A chat endpoint on loopback that answers from a script. It is no model, and shows only what the pages do.

import { once } from "node:events";
import { type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** A tool's call, a whole answer, the start of one that then hangs, or a refusal. */
type Line = { tool: string; with: unknown } | { answer: unknown } | { trail: string } | { status: number };

export class Script {
  url = "";
  asked = 0;
  private lines: Line[] = [];
  private server = createServer((request, response) => request.resume().on("end", () => this.answer(response)));

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
    return this;
  }

  cue(...lines: Line[]) {
    this.lines.push(...lines);
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  private answer(response: ServerResponse) {
    const line = this.lines.shift() ?? { status: 418 };
    this.asked += 1;
    if ("status" in line) return void response.writeHead(line.status).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (choice: unknown) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    if ("trail" in line) return void send({ delta: { content: line.trail } });
    const delta =
      "tool" in line
        ? { tool_calls: [{ index: 0, function: { name: line.tool, arguments: JSON.stringify(line.with) } }] }
        : { content: JSON.stringify(line.answer) };
    send({ delta, finish_reason: "stop" });
    response.end();
  }
}
