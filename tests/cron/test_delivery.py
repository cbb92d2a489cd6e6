import json
import os
import traceback
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse.app.delivery import send_message
from hermes_synapse.cron.delivery import DeliveryError, http
from hermes_synapse.cron.delivery.targets import split_message
from hermes_synapse.cron.environment import variable
from hermes_synapse.errors import InputError
from tests.support.model_server import Raw

TOKEN = "4242:" + "Qx" * 17


@pytest.fixture(autouse=True)
def waits(hermes_home, receiver, monkeypatch):
    hermes_home.mkdir()
    targets = {
        "telegram": {"base_url": receiver.url},
        "Team": {"kind": "webhook", "url_env": "TEAM_URL", "token_env": "TEAM_TOKEN"},
        "journal": {"kind": "file", "path": "out/journal.md"},
    }
    (hermes_home / "synapse.yaml").write_text(json.dumps({"delivery": {"retries": 3, "targets": targets}}))
    (hermes_home / ".env").write_text(
        f"TELEGRAM_BOT_TOKEN={TOKEN}\nTELEGRAM_HOME_CHANNEL=1001\nTEAM_URL={receiver.url}/hook/{TOKEN}\nTEAM_TOKEN=t0\n"
    )
    slept = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=slept.append, time=lambda: 0.0))
    return slept


def test_telegram_gets_markup_characters_as_plain_text(receiver):
    text = "a_b *c* [d](e) <b>f & `g` 你好!"
    send_message("telegram", text)
    (posted,) = receiver.attempts
    assert posted.path == f"/bot{TOKEN}/sendMessage"
    assert (posted.body["chat_id"], posted.body["text"]) == ("1001", text)
    assert "parse_mode" not in posted.body


def test_a_chat_and_thread_can_be_named(receiver):
    send_message("Telegram:-100200:7", "hello")
    assert (receiver.accepted[0]["chat_id"], receiver.accepted[0]["message_thread_id"]) == ("-100200", 7)


@pytest.mark.parametrize("text", ["😀" * 5000, "a line of text\n" * 900, "x" + "😀" * 2048, "很长。" * 3000], ids=len)
def test_a_long_message_arrives_whole_and_in_order(receiver, text):
    send_message("telegram", text)
    assert len(receiver.accepted) > 1
    assert receiver.text() == text


@given(st.text("ab \n😀。", max_size=80), st.integers(2, 20))
def test_splitting_loses_only_blanks(text, limit):
    parts = list(split_message(text, limit))
    assert all(part.strip() and len(part.encode("utf-16-le")) <= 2 * limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_429_is_waited_out_and_no_part_is_sent_twice(receiver, waits):
    receiver.faults = [None, Raw(429, '{"ok": false, "parameters": {"retry_after": 7}}')]
    send_message("telegram", "word " * 1000)
    assert waits == [7]
    assert receiver.text() == "word " * 1000


def test_a_wait_past_the_limit_fails_at_once(receiver, waits):
    receiver.faults = [Raw(429, '{"ok": false, "parameters": {"retry_after": 9000}}')]
    with pytest.raises(DeliveryError, match="9000 s"):
        send_message("telegram", "hello")
    assert waits == []


def test_a_webhook_is_retried_under_one_key(receiver, waits):
    receiver.faults = [Raw(503), "hang up", Raw(429, headers={"Retry-After": "Thu, 01 Jan 1970 00:00:09 GMT"})]
    send_message("team", "olá")
    assert (receiver.accepted, waits) == ([{"text": "olá"}], [1, 2, 9])
    assert len({posted.headers["Idempotency-Key"] for posted in receiver.attempts}) == 1
    assert receiver.attempts[0].headers["Authorization"] == "Bearer t0"


@pytest.mark.parametrize("target", ["telegram", "team"])
@pytest.mark.parametrize(
    ("fault", "attempts"),
    [
        (Raw(401, json.dumps({"description": f"no bot {TOKEN}"})), 1),
        (Raw(302, headers={"Location": "/elsewhere"}), 1),
        (Raw(500), 4),
        ("hang up", 4),
    ],
)
def test_a_failure_is_an_error_that_names_no_secret(receiver, target, fault, attempts):
    receiver.faults = [fault] * 9
    with pytest.raises(DeliveryError) as caught:
        send_message(target, "hello")
    assert len(receiver.attempts) == attempts
    assert TOKEN not in "".join(traceback.format_exception(caught.value))


def test_a_file_is_private_appended_to_and_redacted(hermes_home):
    send_message("journal", "first")
    send_message("journal", "key ghp_" + "aB3" * 12)
    file = hermes_home / "out" / "journal.md"
    assert file.read_text().startswith("first\n\nkey [REDACTED:")
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


def test_stdout_and_a_named_file_need_no_settings(tmp_path, capsys):
    send_message("stdout", "one")
    send_message(f"file:{tmp_path / 'a b.txt'}", "two")
    assert (capsys.readouterr().out, (tmp_path / "a b.txt").read_text()) == ("one\n", "two\n\n")


@pytest.mark.parametrize(
    ("target", "message", "cause"),
    [("slack", "x", "no target 'slack'.*team"), ("telegram:me", "x", "a number"), ("telegram", " ", "empty")],
)
def test_bad_input_is_named(target, message, cause):
    with pytest.raises(InputError, match=cause):
        send_message(target, message)


def test_a_missing_secret_is_named(hermes_home):
    (hermes_home / ".env").unlink()
    with pytest.raises(InputError, match="needs TELEGRAM_BOT_TOKEN"):
        send_message("telegram", "hello")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["A=v#1", "export A = 'v#1' # why", 'A="v#1"', "  A=v#1  # why"])
def test_an_env_file_is_read_as_people_write_it(hermes_home, monkeypatch, line, encoding):
    (hermes_home / ".env").write_bytes(f"A=old\r\n\r\n{line}\r\n# A=no\r\nAB=no\r\n".encode(encoding))
    assert variable("A", hermes_home) == "v#1"
    monkeypatch.setenv("A", "wins")
    assert variable("A", hermes_home) == "wins"


@pytest.mark.parametrize(
    "saved",
    [
        "# Schlüssel\nA=right\n".encode("cp1252"),
        "# 密钥\rA=right\r".encode("gbk"),
        b'A=right\nKEY="one \\" line\nA=wrong\n"\n',
        b"B=rig\nA=${B}${UNSET:-ht}\n",
    ],
)
def test_an_env_file_is_read_as_the_host_reads_it(tmp_path, saved):
    (tmp_path / ".env").write_bytes(saved)
    assert variable("A", tmp_path) == "right"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_encoding_and_line_ends(tmp_path, encoding):
    file = tmp_path / "journal.md"
    file.write_bytes("# Größe\r\n".encode(encoding))
    send_message(f"file:{file}", "杭州\nok")
    assert file.read_bytes() == "# Größe\r\n杭州\r\nok\r\n\r\n".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("saved", "kept"), [("mine", "mine\n"), ("mine\n", "mine\n"), ("", "")])
def test_a_message_begins_on_a_line_of_its_own(tmp_path, encoding, saved, kept):
    (file := tmp_path / "journal.md").write_bytes(saved.encode(encoding))
    send_message(f"file:{file}", "hello")
    assert file.read_bytes().decode(encoding) == f"{kept}hello\n\n"
