"""Runs the real Hermes Agent offline, against a model on loopback."""

import json
import os
import subprocess
import time
from pathlib import Path

from tests.support.platforms import SLOWDOWN
from tests.support.programs import hermes_python

_CONFIG = """\
model: {{provider: custom, default: mock, base_url: "{url}", api_key: not-a-key, context_length: 128000}}
model_catalog: {{enabled: false}}
security: {{tirith_enabled: false, allow_lazy_installs: false}}
auxiliary: {{title_generation: {{enabled: false}}}}
agent: {{api_max_retries: 1}}
"""


def prepare_home(home, model):
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.yaml").write_text(_CONFIG.format(url=model.url), encoding="utf-8")
    checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
    (home / ".update_check").write_text(json.dumps(checked), encoding="utf-8")
    return home


def host_environment(home):
    """The host's commands come first on the PATH, and nothing of our own environment is importable."""
    kept = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "TMP", "TMPDIR") if name in os.environ}
    path = os.pathsep.join([str(hermes_python().parent), os.defpath])
    return {**kept, "PATH": path, "HOME": str(home.parent), "USERPROFILE": str(home.parent), "HERMES_HOME": str(home)}


def play(home, steps):
    """Carry out `steps` in one process of the host. Each is a method of `hermes_player.Player` with its arguments."""
    work = home.parent / "work"
    work.mkdir(exist_ok=True)
    done = subprocess.run(
        [hermes_python(), "-I", Path(__file__).with_name("hermes_player.py"), work / "answers.json"],
        input=json.dumps(steps),
        env={**host_environment(home), "GATEWAY_ALLOW_ALL_USERS": "true"},
        cwd=work,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=280 * SLOWDOWN,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((work / "answers.json").read_text(encoding="utf-8"))


def tool_call(name, **arguments):
    """A model's answer that calls a tool."""
    call = {
        "index": 0,
        "id": "call",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return {"role": "assistant", "content": None, "tool_calls": [call]}
