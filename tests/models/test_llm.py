import secrets
import sys
import threading

import pytest

from hermes_synapse import InputError, MissingExtraError
from hermes_synapse.config import Config
from hermes_synapse.models.llm import MAX_ANSWER_BYTES, ChatModel, ModelError, configured_model
from tests.support.model_server import ModelServer, Raw


def ask(reply, method="complete", **options):
    with ModelServer(reply) as server:
        return getattr(ChatModel(server.url, "m", **options), method)("question")


def test_secrets_never_reach_the_model():
    token = "ghp_" + secrets.token_hex(18)
    with ModelServer("好的") as server:
        assert ChatModel(server.url + "/", "m").complete(f"use {token} \ud800", system=f"know {token}") == "好的"
    assert [message["role"] for message in server.requests[0]["messages"]] == ["system", "user"]
    assert server.received().count("[REDACTED:") == 2
    assert token not in server.received()


def test_a_rate_limit_is_retried():
    answers = iter([Raw(429, headers={"Retry-After": "0"}), "later"])
    assert ask(lambda _: next(answers)) == "later"


def test_a_refusal_is_not_retried():
    with ModelServer(Raw(401, "bad key")) as server, pytest.raises(ModelError, match="HTTP 401: bad key"):
        ChatModel(server.url, "m").complete("question")
    assert len(server.requests) == 1


def test_after_an_outage_the_model_is_left_alone_for_a_while():
    with ModelServer(Raw(503, headers={"Retry-After": "0"})) as server:
        model = ChatModel(server.url, "m", retries=1)
        for cause in ("HTTP 503", "a moment ago"):
            with pytest.raises(ModelError, match=cause):
                model.complete("question")
    assert len(server.requests) == 2


def test_a_silent_model_times_out():
    release = threading.Event()
    with pytest.raises(ModelError, match="did not answer within"):
        ask(lambda _: release.wait(60) and "late", timeout=0.2)
    release.set()


@pytest.mark.parametrize(
    "reply",
    [Raw(200, "<html>"), Raw(200, '{"choices": []}'), {"content": None}, " ", "x" * MAX_ANSWER_BYTES],
    ids=["html", "no choice", "null", "blank", "oversized"],
)
def test_rubbish_is_a_model_error(reply):
    with pytest.raises(ModelError):
        ask(reply)


@pytest.mark.parametrize(
    "reply", ['{"a": [1]}', 'Sure [see below]:\n```json\n{"a": [1]}\n```', '<think>[2]</think>{"a": [1]}']
)
def test_json_is_found_inside_an_answer(reply):
    assert ask(reply, "complete_json") == {"a": [1]}


@pytest.mark.parametrize("reply", ["no", '[{"a": 1}, {"a": ', "[" * 100_000], ids=["prose", "cut off", "deep"])
def test_broken_json_is_a_model_error(reply):
    with pytest.raises(ModelError, match="JSON"):
        ask(reply, "complete_json")


def test_there_is_a_model_only_when_one_is_configured(hermes_home, monkeypatch):
    assert configured_model(Config.load()) is None
    monkeypatch.setenv("HERMES_SYNAPSE_LLM_KEY", key := secrets.token_hex(8))
    with ModelServer() as server:
        config = Config(hermes_home, blocks={"llm": {"base_url": server.url, "model": "m"}})
        assert configured_model(config).complete("question") == "ok"
    assert server.authorizations == [f"Bearer {key}"]
    with pytest.raises(InputError, match="both base_url and model"):
        configured_model(Config(hermes_home, blocks={"llm": {"model": "m"}}))


def test_a_url_without_a_scheme_is_refused():
    with pytest.raises(InputError, match="http://"):
        ChatModel("127.0.0.1:1/v1", "m")


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    with pytest.raises(MissingExtraError, match=r'pip install "hermes-synapse\[llm\]"'):
        ChatModel("http://127.0.0.1:1/v1", "m")


def test_an_error_does_not_repeat_the_key():
    key = secrets.token_hex(6)
    with pytest.raises(ModelError, match="HTTP 401") as refusal:
        ask(Raw(401, f"We do not know {key}."), api_key=key)
    assert key not in str(refusal.value)
