"""Other people's clients against the real binary: the official MCP client, and an RFC 9421 signer."""

import datetime
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import httpx2
import requests
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from http_message_signatures import HTTPMessageSigner, HTTPSignatureKeyResolver, algorithms
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

ATELIER = os.environ["ATELIER"]
VERBS = ["inbox", "wait", "note", "ask", "take", "done", "read", "object", "review", "adopt"]
VERBS += ["results", "propose", "operate", "act"]


class OneKey(HTTPSignatureKeyResolver):
    key = Ed25519PrivateKey.generate()

    def resolve_private_key(self, key_id):
        return self.key


class Clients(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.home = self.enterContext(tempfile.TemporaryDirectory())
        self.env = {"HOME": self.home}
        serve = [ATELIER, "serve", "--listen", "127.0.0.1:0", "--no-example"]
        server = self.enterContext(subprocess.Popen(serve, env=self.env, stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        self.url = next(line for line in server.stdout if "?token=" in line).strip().split("/?")[0]
        Path(self.home, "goal.toml").write_text('title = "A question"')
        self.goal = self.atelier("goal", "create", "goal.toml")["id"]

    def atelier(self, *words):
        command = [ATELIER, *words, "--json"]
        return json.loads(subprocess.run(command, env=self.env, cwd=self.home, check=True, capture_output=True).stdout)

    async def call(self, client, tool, **arguments):
        result = await client.call_tool(tool, arguments)
        self.assertFalse(result.is_error, result.structured_content)
        return result.structured_content

    async def test_two_agents_launched_from_connect_in_one_folder_review_each_other(self):
        claude = self.atelier("connect", "claude", "--goal", self.goal, "--name", "first agent", "--leads")
        [file] = [word.split("=", 1)[1] for word in claude["launch"] if word.startswith("--mcp-config=")]
        first = json.loads(Path(file).read_text())["mcpServers"]["atelier"]
        codex = self.atelier("connect", "codex", "--goal", self.goal, "--name", "second")
        script = shlex.split(Path(codex["launch"][1]).read_text())
        settings = [word.split("=", 1) for word in script if word.startswith("mcp_servers.atelier.")]
        second = {key.rsplit(".", 1)[1]: json.loads(value) for key, value in settings}

        async with (
            Client(StdioServerParameters(**first, cwd=self.home)) as one,
            Client(StdioServerParameters(**second, cwd=self.home), mode="legacy") as two,
        ):
            for asker, author in [(one, two), (two, one)]:
                self.assertEqual([tool.name for tool in (await asker.list_tools()).tools], VERBS)
                await self.call(asker, "ask", title="Say something true")
                await self.call(author, "take")
                version = (await self.call(author, "done", text="Seven is prime."))["version"]
                own = await author.call_tool("review", {"version": version, "verdict": "accept", "check": "Mine"})
                self.assertEqual(own.structured_content["type"], "urn:atelier:own-work")
                suggested = (await self.call(asker, "wait"))["next"]
                await self.call(asker, suggested["tool"], **suggested["arguments"])
                await self.call(asker, "review", verdict="accept", check="Divided it")
                await self.call(asker, "adopt")
        status = self.atelier("goal", "status", self.goal)
        self.assertEqual([(v["author"], v["review"]["by"]) for v in status["versions"]], [(3, 2), (2, 3)])

        self.atelier("connect", "codex", "--goal", self.goal, "--name", "second", "--undo")
        self.assertFalse(Path(codex["home"]).exists())
        self.assertEqual(self.atelier("goal", "status", self.goal)["members"][2]["presence"], "left")

    async def test_both_protocol_revisions_work_over_http(self):
        issued = self.atelier("invite", self.goal, "--name", "plain", "--bearer-only")
        for mode in ["2026-07-28", "legacy"]:
            async with (
                httpx2.AsyncClient(headers={"Authorization": f"Bearer {issued['token']}"}, trust_env=False) as http,
                Client(streamable_http_client(issued["url"], http_client=http), mode=mode) as client,
            ):
                await self.call(client, "note", text=mode)
        notes = self.atelier("goal", "status", self.goal)["notes"]
        self.assertEqual([note["text"] for note in notes], ["2026-07-28", "legacy"])

    def signed(self, route, body, token=None, age_seconds=0):
        data = json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = requests.Request("POST", f"{self.url}/api/goals/{self.goal}/{route}", headers, data=data).prepare()
        HTTPMessageSigner(signature_algorithm=algorithms.ED25519, key_resolver=OneKey()).sign(
            request,
            body=data,
            key_id=OneKey.key.public_key().public_bytes_raw().hex(),
            created=datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=age_seconds),
            covered_component_ids=("@method", "@authority", "@target-uri", "content-digest"),
        )
        with requests.Session() as session:
            session.trust_env = False
            return session.send(request)

    def test_another_library_can_join_and_sign_and_a_stale_time_is_refused(self):
        code = self.atelier("invite", self.goal, "--name", "python")["url"].rsplit("/", 1)[1]
        terms = self.signed("offer", {"invitation": code}).json()["terms"]
        token = f"{self.goal}.{os.urandom(24).hex()}"
        digests = {
            "terms": hashlib.sha256(json.dumps(terms, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest(),
            "token": hashlib.sha256(token.encode()).hexdigest(),
        }
        self.assertEqual(self.signed("join", {"invitation": code, **digests}).status_code, 200)
        self.assertEqual(self.signed("notes", {"text": "Fresh"}, token).status_code, 200)
        cursor = self.atelier("goal", "status", self.goal)["cursor"]
        for age in [300, -300]:
            self.assertIn("last two minutes", self.signed("notes", {"text": "Stale"}, token, age).json()["detail"])
        self.assertEqual(self.atelier("goal", "status", self.goal)["cursor"], cursor)
        self.assertEqual(self.atelier("verify", self.goal)["signed_acts"], 1)

    def test_optuna_takes_the_planners_seat_on_a_server_and_in_a_comparison(self):
        goal = 'title = "Coupling"\n[objective]\ntarget = 85\n[budget]\nexperiments = 30\n[lab]\nmodel = "snar"\nspeed = 100'
        Path(self.home, "lab.toml").write_text(goal)
        example = [sys.executable, str(Path("docs/examples/optuna_planner.py").resolve())]
        [standing] = self.atelier("compare", "lab.toml", "--seeds", "2", "--planner", shlex.join(example))
        self.assertEqual(standing["reached"], 2)

        served = self.atelier("goal", "create", "lab.toml")["id"]
        self.atelier("goal", "pause", served)
        self.atelier("join", self.atelier("invite", served, "--name", "optuna", "--role", "planner")["url"])
        self.atelier("goal", "set-speed", served, "--speed", "1e9")
        self.atelier("goal", "resume", served)
        subprocess.run([*example, "--joined"], env={**self.env, "ATELIER": ATELIER}, check=True, timeout=120)
        status = self.atelier("goal", "status", served)
        self.assertEqual(status["outcome"], "target_reached")
        self.assertIn("TPE", next(version["summary"] for version in status["versions"] if version["kind"] == "plan"))
