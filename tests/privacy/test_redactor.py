"""The methods of Redactor, and the door."""

import inspect
import pickle
import shutil
import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hermes_synapse
from hermes_synapse import InputError, LimitError
from hermes_synapse.privacy import Finding, Redactor, door, redact, settings
from tests.support.examples import example
from tests.support.secret_cases import cases

pytestmark = pytest.mark.native

TOKEN = example("ghp_{an:36}")[0]
MARKER = "[REDACTED:github_token]"


@given(st.text(st.sampled_from("\0\x80é密\u8000\ud800\udfff\U0010ffff😀 x"), max_size=70))
def test_any_characters_may_surround_a_secret(padding):
    text = f"{padding} {TOKEN} {padding}"
    assert Redactor().scan(text) == [Finding("github_token", len(padding) + 1, len(padding) + 41)]
    assert redact(text) == f"{padding} {MARKER} {padding}"


def test_a_clean_text_is_not_copied():
    text = "nothing to see 这里"
    assert redact(text) is text


@pytest.mark.parametrize("value", [None, b"bytes", 7])
def test_only_text_is_taken(value):
    with pytest.raises(TypeError, match="must be a str"):
        redact(value)
    with pytest.raises(TypeError):
        Redactor().redact_many(["a", value])


def test_allowed_kinds_stay():
    text = f"a@example.net +49 151 12345678 {TOKEN}"
    assert Redactor(allow=["email"]).redact(text) == f"a@example.net [REDACTED:phone] {MARKER}"
    assert Redactor(allow="personal").redact(text) == f"a@example.net +49 151 12345678 {MARKER}"
    with pytest.raises(InputError, match="did you mean 'email'"):
        Redactor(allow=["emial"])


def test_batches_and_threads_agree_with_single_calls():
    texts = [case["text"] for case in cases(3, 1000)]
    expected = [redact(text) for text in texts]
    assert Redactor().redact_many(iter(texts * 30)) == expected * 30
    assert Redactor().redact_many([]) == []
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(redact, ["\n".join(texts)] * 8)) == {redact("\n".join(texts))}


def test_a_redactor_can_be_sent_to_another_process():
    copy = pickle.loads(pickle.dumps(Redactor(patterns={"t": "T-[0-9]"}, allow=["email"])))
    assert copy.redact("T-1 a@example.net") == "[REDACTED:t] a@example.net"


def test_redact_is_like_any_function():
    assert list(inspect.signature(redact).parameters) == ["text"]
    assert redact(text=TOKEN) == MARKER
    script = f"import pickle; print(pickle.loads({pickle.dumps(redact)!r})('a@example.net'))"
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8") == "[REDACTED:email]\n"


def test_nested_values_and_keys_are_redacted_in_a_copy():
    data = {"a": [TOKEN, (TOKEN, 1.5, None)], TOKEN: {TOKEN}, "b": TOKEN.encode(), 3: True}
    before = repr(data)
    expected = {"a": [MARKER, (MARKER, 1.5, None)], MARKER: {MARKER}, "b": MARKER.encode(), 3: True}
    assert Redactor().redact_data(data) == expected
    assert repr(data) == before


def test_a_value_is_judged_by_its_key():
    login = namedtuple("login", "user password")
    gone = "[REDACTED:password]"
    pairs = [
        ({"password": 'two "words"\n'}, {"password": gone}),
        ({"db": {"Password": 123456}}, {"db": {"Password": gone}}),
        ({"passwords": ["swordfish", "sunshine"]}, {"passwords": [gone, gone]}),
        ({"name": "DB_PASSWORD", "value": "swordfish"}, {"name": "DB_PASSWORD", "value": gone}),
        ({"headers": [("password", "swordfish")]}, {"headers": [("password", gone)]}),
        (login("ana", "swordfish"), login("ana", gone)),
        ({"Authorization": "Basic YWRtaW46eDE="}, {"Authorization": "Basic [REDACTED:authorization]"}),
    ]
    for data, expected in pairs:
        assert Redactor().redact_data(data) == Redactor().redact_data(expected) == expected
    harmless = {"max_tokens": 4096, "password": "${DB_PASSWORD}", "token": None, "fields": ["password", "email"]}
    assert Redactor().redact_data(harmless) == harmless


def test_keys_that_become_alike_keep_their_values():
    assert list(Redactor().redact_data({"a@example.net": 1, "b@example.net": 2}).values()) == [1, 2]


def test_nesting_is_limited_and_shared_parts_are_cheap():
    data = [TOKEN]
    for _ in range(99):
        data = [data, data, data]
    copy = Redactor().redact_data(data)
    for _ in range(100):
        copy = copy[-1]
    assert copy == MARKER
    with pytest.raises(LimitError, match="100 levels"):
        Redactor().redact_data([data])


def test_a_cycle_is_refused():
    data = {"a": []}
    data["a"].append(data)
    with pytest.raises(InputError, match="contains itself"):
        Redactor().redact_data(data)


def test_the_door_follows_the_settings(hermes_home):
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("privacy:\n  allow: personal\n  patterns:\n    ticket: T-[0-9]+\n")
    assert door() is door()
    assert door().redact("T-1 a@example.net") == "[REDACTED:ticket] a@example.net"
    assert redact("T-1 a@example.net") == "T-1 [REDACTED:email]"
    (hermes_home / "synapse.yaml").write_text("privacy:\n  patterns:\n    ticket: T-(\n")
    with pytest.raises(InputError, match=r"synapse\.yaml: privacy: pattern 'ticket'"):
        door()


def test_the_open_door_warns_once(monkeypatch, caplog):
    settings._open_door.cache_clear()
    monkeypatch.setenv("HERMES_SENSITIVE_FILTER_ENABLED", "false")
    assert door().redact(TOKEN) == TOKEN
    assert door().redact_data({"password": "swordfish"}) == {"password": "swordfish"}
    assert redact(TOKEN) == MARKER
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_damaged_rules_are_refused(tmp_path):
    package = shutil.copytree(Path(hermes_synapse.__file__).parent, tmp_path / "hermes_synapse")
    (tables := package / "_core" / "rules.dfa").write_bytes(tables.read_bytes().replace(b"\xff\xff", b"\xff\xfe", 1))
    script = "import hermes_synapse; hermes_synapse.redact('')"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "missing or damaged; reinstall" in result.stderr
