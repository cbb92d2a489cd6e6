"""The real OpenClaw against a model on loopback. `.ci/openclaw` runs this; its name keeps it out of the usual run."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest

from hermes_synapse.text.fence import MARKER
from hermes_synapse.transcripts import open_source
from tests.support.model_server import ModelServer
from tests.support.programs import ROOT, run_cli

PROGRAMS = ROOT / "build" / "openclaw" / "node_modules" / ".bin"
BRIEF = "hermes-synapse__brief"
SECRET = f"Falcon{os.getpid()}x"  # The host itself masks vendors' keys as it stores them, but not this.
# Long enough for the host to compress it.
SAID = f"My kiln is called Brunhilde. The password of its controller is {SECRET}. " + "It is very hot. " * 100
ASKED = "What is my kiln called?"

SETTINGS = """// Nothing here leaves the machine.
{
  models: {
    catalogRefresh: {enabled: false},
    providers: {
      mock: {baseUrl: 'URL', apiKey: 'none', api: 'openai-completions',
             models: [{id: 'mock', name: 'mock', contextWindow: 128000, maxTokens: 1000}]},
    },
  },
  agents: {defaults: {model: {primary: 'mock/mock'}}},
  update: {checkOnStart: false},
  telemetry: {enabled: false},
  plugins: {slots: {memory: 'none'}}, /* It would ask a hosted service for embeddings. */
  logging: {file: LOG},
}
"""


def reply(request):
    """Asks for a brief when it is asked about the kiln, by way of the host's default wrapper around such tools."""
    messages = request["messages"]
    if ASKED not in json.dumps(messages[1:]) or any(message["role"] == "tool" for message in messages):
        return "Noted."
    function = {"name": "tool_call", "arguments": json.dumps({"id": BRIEF, "args": {"query": "kiln"}})}
    return {"role": "assistant", "tool_calls": [{"index": 0, "id": "call1", "type": "function", "function": function}]}


def tool_output(requests):
    return "\n".join(str(message["content"]) for message in requests[-1]["messages"] if message["role"] == "tool")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Three turns, each in a process and a session of its own: the owner tells, the owner asks, and a group asks."""
    home = tmp_path_factory.mktemp("openclaw")
    state, temporary = home / ".openclaw", home / "tmp"
    state.mkdir()
    temporary.mkdir()
    environment = {
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "PATH": f"{PROGRAMS}{os.pathsep}{os.defpath}",
        "NODE_COMPILE_CACHE": str(PROGRAMS.parents[1] / "compiled"),
        **dict.fromkeys(("OPENCLAW_OFFLINE", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR"), "1"),
    }

    def synapse(*arguments):
        done = run_cli(*arguments, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def turn(key, text):
        first = len(model.requests)
        command = [PROGRAMS / "openclaw", "agent", "--local", "--session-key", key, "--message", text]
        done = subprocess.run(command, env=environment, cwd=home, input="", capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stdout + done.stderr
        (home / "requests.json").write_text(json.dumps(model.requests, indent=1))  # for whoever looks into a failure
        return model.requests[first:]

    with ModelServer(reply) as model:
        settings = SETTINGS.replace("URL", model.url).replace("LOG", json.dumps(str(home / "openclaw.log")))
        (state / "openclaw.json").write_text(settings)
        synapse("install", "openclaw", "--owner", "telegram:1001")
        return SimpleNamespace(
            told=turn("agent:main:main", SAID),
            asked=turn("agent:main:telegram:direct:1001", ASKED),
            in_group=turn("agent:main:telegram:group:-100", f"The club meets on Fridays. {ASKED}"),
            state=state,
            settings=settings,
            synapse=synapse,
        )


def test_the_skill_is_offered(host):
    assert "<name>hermes-synapse-memory</name>" in str(host.told[0]["messages"][0]["content"])


def test_a_brief_carries_what_an_earlier_chat_said_without_its_secret(host):
    assert any(SECRET in turn.text for turn in open_source(host.state).turns())
    assert "Brunhilde" not in json.dumps(host.asked[0])
    assert "My kiln is called Brunhilde" in tool_output(host.asked)
    assert SECRET not in json.dumps(host.asked) and "[REDACTED:" in tool_output(host.asked)


def test_a_group_gets_nothing_of_the_direct_chats(host):
    assert "closed for now" in tool_output(host.in_group)
    assert "Brunhilde" not in json.dumps(host.in_group)


@pytest.mark.parametrize("inside", ["", "agents/main", "agents/main/agent/openclaw-agent.sqlite"])
def test_the_command_line_reads_the_database(host, inside):
    text = host.synapse("brief", "kiln", "--from", host.state / inside)
    assert text.startswith(MARKER) and "Brunhilde" in text
    assert SECRET not in text and "Fridays" not in text
    assert "About the user" not in text  # The host has written only its template.


def test_turns_and_tool_calls_are_read_as_they_were_made(host):
    source = open_source(host.state)
    turns = [turn for turn in source.turns() if turn.role == "user"]
    assert [(turn.origin.peer, turn.origin.group) for turn in turns] == [
        ("local", False),
        ("telegram:1001", False),
        ("telegram:unknown", True),
    ]
    assert [turn.text for turn in turns[:2]] == [SAID.strip(), ASKED]
    (answered,), (refused,) = (request.calls for request in source.requests())
    assert (answered.name, answered.arguments, answered.ok) == (BRIEF, {"query": "kiln"}, True)
    assert refused.error.startswith("memory and tasks are closed")
    assert not source.notes


def test_the_doctor_finds_the_host_in_order(host):
    found = {each["name"]: each for each in json.loads(host.synapse("doctor", "--json"))["findings"]}
    assert found["openclaw"]["detail"].startswith("2026.") and found["openclaw server"]["status"] == "ok"


def test_uninstalling_restores_the_settings(host):
    host.synapse("uninstall", "openclaw")
    assert (host.state / "openclaw.json").read_text() == host.settings
