"""Real agent programs on a scripted local model, with no change to their code."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ATELIER = os.environ["ATELIER"]
HARNESSES = os.environ.get("HARNESSES")
MARKER = "zebra-marker"
IDS = itertools.count()


def completion(request):
    """Calls its first tool, once."""
    name = next((tool["function"]["name"] for tool in request.get("tools", [])), None)
    message = {"role": "assistant", "content": MARKER}
    if name and f'"name": "{name}"' not in json.dumps(request["messages"]):
        function = {"name": name, "arguments": json.dumps({"input": MARKER} if name == "tally" else {})}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": f"c{next(IDS)}", "type": "function", "function": function}],
        }
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    return {"id": "c", "model": "scripted", "choices": [{"index": 0, "message": message}], "usage": usage}


def claude_events(request):
    """Starts one subagent."""
    history = json.dumps(request["messages"])
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": MARKER}
    if request.get("tools") and "subtask" not in history:
        task = {
            "description": MARKER,
            "prompt": "subtask",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }
        block = {"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": "Agent", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(task)}
    usage = {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 1}
    message = {"id": f"m{next(IDS)}", "role": "assistant", "model": request["model"], "content": [], "usage": usage}
    reason = "tool_use" if "id" in block else "end_turn"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]


def codex_events(request):
    """Runs one command."""
    item = {
        "type": "function_call",
        "call_id": "call",
        "name": "exec_command",
        "arguments": json.dumps({"cmd": f"echo {MARKER}"}),
    }
    if "function_call_output" in json.dumps(request["input"]):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": MARKER}]}
    response = {"id": f"r{next(IDS)}", "usage": {"input_tokens": 200, "output_tokens": 9, "total_tokens": 209}}
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": response}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = self.path.split("?")[0].rsplit("/", 1)[1]
        kind, body = "application/json", json.dumps(completion(request) if route == "completions" else {})
        if script := {"messages": claude_events, "responses": codex_events}.get(route):
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in script(request))
            kind, body = "text/event-stream", "".join(events)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Programs(unittest.TestCase):
    def setUp(self):
        self.home = self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.env = {"HOME": self.home, "PATH": f"{HARNESSES or Path(sys.executable).parent}:{os.environ['PATH']}"}
        serve = [ATELIER, "serve", "--listen", "127.0.0.1:0", "--no-example"]
        server = self.enterContext(subprocess.Popen(serve, env=self.env, stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        next(line for line in server.stdout if "?token=" in line)
        model = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=model.serve_forever, daemon=True).start()
        self.addCleanup(model.shutdown)
        self.model = f"http://127.0.0.1:{model.server_port}"

    def atelier(self, *words):
        return subprocess.run([ATELIER, *words], env=self.env, check=True, capture_output=True, text=True).stdout

    def expect(self, expected):
        """For each member: its status, input tokens and tool calls, and whom it passed work to."""
        [goal] = json.loads(self.atelier("goal", "list", "--json"))["goals"]
        for _ in range(300):
            rows = json.loads(self.atelier("goal", "status", goal["id"], "--json"))
            view = {
                member["name"]: (
                    seen["last"]["status"],
                    seen["tally"]["input_tokens"],
                    seen["tally"]["tools"],
                    [rows["members"][to - 1]["name"] for to, _ in seen["delegated"]],
                )
                for member in rows["members"]
                if (seen := member.get("observed"))
            }
            if view == expected:
                break
            time.sleep(0.1)
        self.assertEqual(view, expected)
        for file in Path(self.home, ".local/share").rglob("*"):
            self.assertFalse(file.is_file() and MARKER.encode() in file.read_bytes(), file)
        return [moment["text"] for moment in rows["moments"]]

    @unittest.skipIf(HARNESSES, "runs without the harnesses")
    def test_the_openai_agents_sdk_appears_live_with_its_handoffs(self):
        launch = f"{self.atelier('observe')}\nexec opentelemetry-instrument python {Path(__file__).parent}/program.py"
        env = self.env | {"OPENAI_BASE_URL": self.model, "OPENAI_API_KEY": "scripted"}
        with subprocess.Popen(["sh", "-c", launch], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
            program.stdout.readline()
            moments = self.expect(
                {
                    "Triage": ("idle", 100, 1, ["Writer"]),
                    "Writer": ("idle", 200, 1, ["Counter"]),
                    "Counter": ("idle", 100, 0, []),
                }
            )
            self.assertIsNone(program.poll())
            program.communicate(b"\n")
        self.assertLessEqual({"Triage handed over to Writer", "Writer delegated to Counter"}, set(moments))

    def launch(self, harness, words, env):
        launch = json.loads(self.atelier("connect", harness, "--observe", "--json"))["launch"]
        subprocess.run(
            [*launch, *words], env=self.env | env, cwd=self.home, stdin=subprocess.DEVNULL, check=True, timeout=90
        )

    @unittest.skipUnless(HARNESSES, "./x test harnesses")
    def test_claude_code(self):
        self.launch("claude", ["-p", MARKER], {"ANTHROPIC_BASE_URL": self.model, "ANTHROPIC_API_KEY": "scripted"})
        helper = "general-purpose (Claude Code)"
        self.expect({"Claude Code": ("ended", 2200, 1, [helper]), helper: ("ended", 1100, 0, [])})

    @unittest.skipUnless(HARNESSES, "./x test harnesses")
    def test_codex(self):
        provider = f'model_providers.m={{name="m",base_url="{self.model}/v1",wire_api="responses"}}'
        # Nobody is there to type /hooks, and the only hooks are those that `connect` wrote.
        words = [
            "-c",
            provider,
            "-c",
            'model_provider="m"',
            "exec",
            "--skip-git-repo-check",
            "--dangerously-bypass-hook-trust",
        ]
        self.launch("codex", [*words, MARKER], {})
        self.expect({"Codex": ("ended", 400, 1, [])})
