"""Runs schemathesis against a scratch server's own OpenAPI document, and fails on any 5xx."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ATELIER = os.environ["ATELIER"]

# The endpoint's routes would send requests to made-up addresses, and streams and waits never end.
LEFT_OUT = "/stream$|/settings/endpoint|/inbox$"
# These come last, since they end the goal that the others need.
FINAL = "/deletion$|/stop$|/complete$"

with tempfile.TemporaryDirectory() as home:
    env = {"HOME": home}
    with subprocess.Popen(
        [ATELIER, "serve", "--listen", "127.0.0.1:0"], env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url, token = next(line for line in server.stdout if "?token=" in line).strip().split("/?token=")
            goal = json.loads(subprocess.check_output([ATELIER, "goal", "list", "--json"], env=env))["goals"][0]["id"]
            Path(home, "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{goal}"\n')
            run = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/api/openapi.json"]
            run += ["--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error"]
            run += ["--max-examples", os.environ.get("EXAMPLES", "25"), "--phases", "coverage,fuzzing", "--seed", "1"]
            for scope in [["--exclude-path-regex", f"{LEFT_OUT}|{FINAL}"], ["--include-path-regex", FINAL]]:
                subprocess.run([*run, *scope], cwd=home, check=True)
        finally:
            server.kill()
