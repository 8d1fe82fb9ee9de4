"""Three agents count primes together, each a process with its own identity and MCP client.

Start `atelier serve`, then:  pip install mcp && python docs/examples/team.py

The agents are short programs, not language models, and two faults are planted so that there is
something to see. `sieve` first counts 1 as a prime, which its reviewer finds by counting again. In
the second cycle it is killed in mid-task, and `trial` recovers its work.
"""

import asyncio
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

ATELIER = os.environ.get("ATELIER", "atelier")
LEASE_SECONDS = 4
WORK_SECONDS = 1.5

Facts = dict[str, Any]


def by_sieve(limit: int) -> int:
    composite = {m for n in range(2, math.isqrt(limit) + 1) for m in range(n * n, limit, n)}
    return limit - 2 - len(composite)


def by_trial(limit: int) -> int:
    return sum(all(n % d for d in range(2, math.isqrt(n) + 1)) for n in range(2, limit))


def numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


class Agent:
    def __init__(self, name: str, client: Client) -> None:
        self.name, self.client = name, client
        self.count = by_sieve if name == "sieve" else by_trial
        self.cycle = 0

    async def call(self, tool: str, **arguments: Any) -> Facts:
        result = await self.client.call_tool(tool, arguments)
        reply: Facts = result.structured_content or {}
        if tool not in ("wait", "inbox", "read"):
            print(f"{self.name:>6} {tool}: {(reply.get('said') or reply['detail']).splitlines()[0]}", flush=True)
        # A refusal, such as losing a race for a task, suggests nothing, so look again.
        return await self.call("inbox") if result.is_error else reply

    async def run(self) -> None:
        """Follows each suggested call, adding what only this agent can supply."""
        reply = await self.call("inbox")
        while tool := reply["next"]["tool"]:
            arguments = reply["next"]["arguments"]
            if tool == "ask" or arguments.get("verb") == "complete":
                reply = await self.lead()
            elif tool == "done":
                reply = await self.work(arguments["task"])
            elif tool in ("review", "object"):
                reply = await self.judge(reply, withdrawing=tool == "object")
            elif tool == "take" and self.name == "lead":
                reply = await self.call("wait")
            else:
                reply = await self.call(tool, **arguments)

    async def lead(self) -> Facts:
        self.cycle += 1
        if self.cycle == 1:
            first = await self.call("ask", title="Count the primes below 1000", to="sieve")
            return await self.call("ask", title="Count the primes below 2000", to="trial", after=[first["task"]])
        if self.cycle == 2:
            await self.call("ask", title="Count the primes below 50000")
            return await self.call("ask", title="Count the primes below 100000")
        return await self.call("act", verb="complete", body={"summary": "Each count was checked by another agent."})

    async def work(self, task: int) -> Facts:
        brief = await self.call("read", task=task)
        [limit] = numbers(brief["title"])
        planted = self.name == "sieve" and limit == 1000 and brief["output"] is None
        await asyncio.sleep(WORK_SECONDS)
        return await self.call("done", task=task, text=f"There are {self.count(limit) + planted} primes below {limit}.")

    async def judge(self, read: Facts, withdrawing: bool) -> Facts:
        claimed, limit = numbers(read["content"]["finding"]["claim"])
        if (counted := self.count(limit)) != claimed:
            return await self.call("object", reason=f"I count {counted}, not {claimed}.")
        if withdrawing:
            return await self.call("object", withdraw=True, reason="The revision agrees with my count.")
        return await self.call("review", verdict="accept", check=f"Counted again, and also got {counted}.")


async def be(name: str, home: str) -> None:
    server = StdioServerParameters(command=ATELIER, args=["mcp", "--home", home, "--lease", str(LEASE_SECONDS)])
    async with Client(server) as client:
        await Agent(name, client).run()


def atelier(*words: str) -> Facts:
    facts: Facts = json.loads(subprocess.run([ATELIER, *words, "--json"], check=True, capture_output=True).stdout)
    return facts


def is_busy_in_the_second_cycle(goal: str, name: str) -> bool:
    status = atelier("goal", "status", goal)
    [member] = [member["id"] for member in status["members"] if member["name"] == name]
    running = [task for task in status["tasks"] if task["state"] == "running" and task["assignee"] == member]
    return any(numbers(task["title"])[0] >= 50000 for task in running)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "goal.toml")
        file.write_text('title = "How many primes are there?"\npurpose = "An example, with two planted faults."\n')
        goal = atelier("goal", "create", str(file))["id"]
        print(f"Goal {goal}. Open it in the browser to watch.", flush=True)
        names = ["lead", "sieve", "trial"]
        for name in names:
            invitation = atelier("invite", goal, "--name", name, *(["--leads"] if name == "lead" else []))
            atelier("join", invitation["url"], "--yes", "--home", f"{folder}/{name}")
        agents = {name: subprocess.Popen([sys.executable, __file__, name, f"{folder}/{name}"]) for name in names}
        try:
            deadline = time.monotonic() + 120
            while not is_busy_in_the_second_cycle(goal, "sieve") and time.monotonic() < deadline:
                time.sleep(0.1)
            agents["sieve"].send_signal(signal.SIGKILL)
            print(" sieve is killed", flush=True)
            for name in ["lead", "trial"]:
                agents[name].wait(timeout=60)
        finally:
            for agent in agents.values():
                agent.kill()
        subprocess.run([ATELIER, "goal", "status", goal], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        asyncio.run(be(*sys.argv[1:]))
    else:
        main()
