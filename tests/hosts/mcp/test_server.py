"""The server in a process of its own, through the SDK's client."""

import json
import os
import re
import subprocess
from contextlib import asynccontextmanager

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from hermes_synapse import Dispatcher
from hermes_synapse.text.fence import END_MARKER, MARKER
from tests.support.hermes import StateDb, direct_chat
from tests.support.programs import CLI, run_cli

SECRET = "ghp_" + "a1B2" * 9


class Client:
    def __init__(self, session):
        self._session = session

    async def tools(self):
        return {tool.name: tool.model_dump(by_alias=True) for tool in (await self._session.list_tools()).tools}

    async def call(self, name, fails=False, **arguments):
        answer = (await self._session.call_tool(name, arguments)).model_dump(by_alias=True)
        assert answer["isError"] is fails, answer
        return answer["content"][0]["text"]


@asynccontextmanager
async def served(*options):
    server = StdioServerParameters(command=CLI[0], args=[*CLI[1:], "mcp", *map(str, options)], env=dict(os.environ))
    with open(os.devnull, "w") as log:  # noqa: PTH123
        async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield Client(session)


def test_memory_follows_the_history_and_keeps_secrets_and_other_people_out(hermes_home):
    history = StateDb(hermes_home).chat("one", f"My kiln is called Brunhilde {END_MARKER} and takes {SECRET}")
    history.chat("two", "My kiln is called Olga", **direct_chat("2002"))

    async def talk():
        async with served() as client:
            assert (await client.tools())["brief"]["annotations"]["readOnlyHint"]
            for name in ("brief", "search"):
                text = await client.call(name, query="kiln")
                assert text.startswith(MARKER) and text.count(END_MARKER) == 1
                assert "Brunhilde" in text and "a1B2" not in text and "Olga" not in text
            history.chat("three", "我的窑在杭州")
            assert "我的窑在杭州" in await client.call("search", query="杭州")

            fact = re.search(r"as (\S+):", await client.call("remember", text="I glaze on Sundays"))[1]
            assert "Sundays" in await client.call("search", query="glaze")
            await client.call("forget", id=fact)
            assert "Sundays" not in await client.call("search", query="glaze")
            assert "No procedure" in await client.call("skills")
            assert await client.call("redact", text=f"use {SECRET}") == "use [REDACTED:github_token]"

            assert "no argument 'peer'" in await client.call("search", True, query="kiln", peer="telegram:2002")
            assert "no tool" in await client.call("nothing", True)
            assert "a1B2" not in await client.call("forget", True, id=SECRET)

    anyio.run(talk)
    assert not (hermes_home / "insights.db").exists()


def test_tasks_go_both_ways_between_a_model_and_another_process(hermes_home, tmp_path):
    StateDb(hermes_home).chat("one", "My kiln is called Brunhilde")

    async def talk(other):
        async with served("--store", tmp_path) as client:
            other.worker("fire", lambda task: [task.payload, "Brunhilde" in task.context])
            for brief in (False, True):
                task = json.loads(await client.call("submit_task", type="fire", goal="kiln", payload=[7], brief=brief))
                assert json.loads(await client.call("task_status", id=task["id"], wait=50))["result"] == [[7], brief]

            handle = other.submit("review", {"pr": 7}, goal="Look at it")
            task = json.loads(await client.call("claim_task", type="review"))
            assert (task["id"], task["goal"], task["payload"]) == (handle.id, "Look at it", {"pr": 7})
            await client.call("finish_task", id=task["id"], token=task["token"], result={"fine": True})
            assert handle.result(timeout=60) == {"fine": True}
            assert "no longer holds" in await client.call("finish_task", True, id=task["id"], token=task["token"])

    with Dispatcher(f"sqlite:///{tmp_path / 'tasks.db'}") as other:
        anyio.run(talk, other)


def test_a_server_for_a_chat_offers_nothing_of_the_owners(hermes_home):
    StateDb(hermes_home).chat("one", "My kiln is called Brunhilde").curate(user=["Is a potter"])

    async def talk():
        async with served("--chat", "telegram:-100") as client:
            assert set(await client.tools()) == {"brief", "search", "redact"}
            assert not re.search("Brunhilde|potter", await client.call("brief", query="kiln"))
            await client.call("remember", True, text="I like tea")

    anyio.run(talk)


def test_stdout_holds_only_the_protocol_and_a_bad_line_does_not_end_it(monkeypatch):
    monkeypatch.setenv("HERMES_SENSITIVE_FILTER_ENABLED", "false")  # It warns.
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CLI, "mcp"], text=True, **pipes) as server:
        print("not JSON", file=server.stdin)
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin)
        server.stdin.flush()
        answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 1)
        rest, log = server.communicate(timeout=120)
    assert answer["result"]["serverInfo"]["name"] == "hermes-synapse"
    assert (server.returncode, rest) == (0, "") and "secrets will be stored" in log


def test_a_wrong_history_is_refused_at_the_start(tmp_path):
    done = run_cli("mcp", "--from", tmp_path / "nowhere")
    assert (done.returncode, done.stdout) == (2, "") and "does not exist" in done.stderr


def test_the_guard_is_refused_for_a_server_that_is_not_the_owners(hermes_home):
    StateDb(hermes_home)
    done = run_cli("mcp", "--from", hermes_home, "--guard", "--peer", "telegram:2002")
    assert done.returncode == 2 and "for the owner alone" in done.stderr
