import json
import time
from contextlib import ExitStack, closing

import pytest

from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.mcp.guard import QUIET_MINUTES, Guard
from hermes_synapse.hosts.mcp.toolbox import Toolbox
from tests.support.openclaw import events, write_sqlite

OWNER = ("local", "telegram:1001")


@pytest.fixture
def toolbox():
    with ExitStack() as opened:

        def make(source=None, guard=None, **caller):
            made = Toolbox(Resident(Config.load(), source), Caller(**caller), queue=None, guard=guard)
            return opened.enter_context(closing(made))

        yield make


def said(minutes_ago=0, **about):
    return events({"role": "user", "content": "Hi", "timestamp": (time.time() - minutes_ago * 60) * 1000, **about})


@pytest.mark.parametrize(
    ("agent", "key", "chain", "closed"),
    [
        ("main", "agent:main:telegram:direct:1001", said, False),
        ("main", "agent:main:cron:daily", said, False),
        ("main", "agent:main:telegram:direct:2002", said, True),
        ("main", "agent:main:telegram:direct:2002", lambda: said(QUIET_MINUTES + 1), False),
        ("main", "agent:main:telegram:group:-100", lambda: said(__openclaw={"senderId": "1001"}), True),
        ("main", "agent:main:other", lambda: said(__openclaw={"senderIsOwner": False}), True),
        ("family", "agent:family:telegram:group:-100", said, True),
    ],
)
def test_the_guard_closes_while_anybody_else_may_be_asking(toolbox, tmp_path, agent, key, chain, closed):
    write_sqlite(tmp_path / "agents" / "main", "first", events("My kiln is called Brunhilde"))
    tools = toolbox(tmp_path, Guard(tmp_path, OWNER))
    assert "Brunhilde" in tools.call("brief", {})
    write_sqlite(tmp_path / "agents" / agent, "second", chain(), key)
    if closed:
        for name in tools.offered.keys() - {"redact"}:
            with pytest.raises(InputError, match="closed for now"):
                tools.call(name, {})
    else:
        assert "Brunhilde" in tools.call("brief", {})
    assert tools.call("redact", {"text": "plain"}) == "plain"


def test_what_is_offered_depends_on_the_caller(toolbox):
    assert set(toolbox(teaches=False).offered) == {"brief", "search", "skills", "redact", "task_status"}
    assert set(toolbox(peer="telegram:2002").offered) == {"brief", "search", "remember", "forget", "redact"}


def test_without_a_queue_tasks_stay_in_the_server_and_a_failed_one_waits_again(toolbox):
    tools = toolbox()
    assert "Persistence is off" in tools.call("submit_task", {"type": "review", "goal": "Look", "id": "t1"})
    token = json.loads(tools.call("claim_task", {"type": "review", "lease": None}))["token"]
    assert json.loads(tools.call("claim_task", {"type": "review"}))["id"] is None
    tools.call("finish_task", {"id": "t1", "token": token, "error": "no time"})
    status = json.loads(tools.call("task_status", {"id": "t1", "wait": 0.01}))
    assert (status["status"], status["error"], status["attempts"]) == ("waiting", "no time", 1)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("redact", {"text": 7}, "must be text"),
        ("submit_task", {"type": "a"}, "needs the argument goal"),
        ("submit_task", {"type": "a", "goal": "b", "peer": "telegram:2"}, "no argument 'peer'"),
        ("submit_task", {"type": "a", "goal": 7}, "goal"),
        ("submit_task", {"type": "a", "goal": "b", "brief": "maybe"}, "true or false"),
        ("submit_task", {"type": "a", "goal": "b", "priority": "now"}, "priority"),
        ("claim_task", {"type": "a", "lease": "long"}, "lease"),
        ("claim_task", {"type": "a", "lease": 1e12}, "to 86,400"),
        ("finish_task", {"id": "x", "token": True}, "whole number"),
        ("finish_task", {"id": "x", "token": 1, "result": 1, "error": "e"}, "not both"),
        ("task_status", {"id": "x"}, "x"),
        ("task_status", {"id": "x", "wait": 3600}, "from 0 to 50"),
    ],
)
def test_a_bad_call_names_its_cause(toolbox, name, arguments, cause):
    with pytest.raises(InputError, match=cause):
        toolbox().call(name, arguments)


def test_numbers_and_booleans_may_come_as_text(toolbox):
    tools = toolbox()
    tools.call("submit_task", {"type": "review", "goal": "Look", "id": "t1", "brief": "false"})
    token = json.loads(tools.call("claim_task", {"type": "review", "lease": "60"}))["token"]
    tools.call("finish_task", {"id": "t1", "token": str(token), "result": "7"})
    assert json.loads(tools.call("task_status", {"id": "t1", "wait": "1"}))["result"] == "7"
