from dataclasses import dataclass, field

import pytest

from hermes_synapse import InputError
from hermes_synapse.config import Config


@dataclass(frozen=True)
class Block:
    token_limit: int = 5
    allow: tuple[str, ...] = ()
    patterns: dict[str, str] = field(default_factory=dict)
    model: str | None = None


def load(home, text, encoding="utf-8"):
    home.mkdir(exist_ok=True)
    (home / "synapse.yaml").write_text(text, encoding=encoding)
    return Config.load()


def test_without_settings_the_owner_is_local_and_nothing_is_stored(hermes_home):
    config = Config.load()
    assert (config.home, config.owner, config.store_path("insights.db")) == (hermes_home, ("local",), None)
    with pytest.raises(InputError, match="HERMES_PERSISTENCE_ENABLED=true"):
        config.require_store_path("insights.db")


def test_settings_read_in_any_letter_case_and_encoding(hermes_home):
    text = "Owner: Telegram:1001\nPersistence: Yes\nbrief:\n  Token-Limit: '7'\n  allow: a, b\n  patterns: {x: 'a '}"
    config = load(hermes_home, text, "utf-16")
    assert config.owner == ("local", "telegram:1001")
    assert config.store_path("skills.db") == hermes_home / "skills.db"
    assert config.section("brief", Block) == Block(7, ("a", "b"), {"x": "a "})


@pytest.mark.parametrize("value", ["007", "1.10", "1e5", "0x1F", "1_000", "2026-01-02", "true", "="])
def test_a_text_that_looks_like_something_else_stays_as_written(hermes_home, value):
    assert load(hermes_home, f"brief:\n  model: {value}").section("brief", Block).model == value


@pytest.mark.parametrize(
    "text", ["[telegram: 0123, slack:U1]", "\n- telegram: 0123\n- slack: U1", "{telegram: [0123], slack: U1}"]
)
def test_an_identity_may_have_a_space_after_its_colon(hermes_home, text):
    assert load(hermes_home, f"owner: {text}").owner == ("local", "telegram:0123", "slack:U1")


def test_a_block_copied_from_a_web_page_reads_like_a_typed_one(hermes_home):
    config = load(hermes_home, "```yaml\nbrief:\n\xa0\xa0model:\xa0a\xa0b\n\xa0\xa0token_limit: 7\n```\n")
    assert config.section("brief", Block) == Block(7, model="a\xa0b")


def test_the_environment_overrides_the_file_and_a_chosen_store_overrides_both(hermes_home, monkeypatch, tmp_path):
    monkeypatch.setenv("HERMES_SYNAPSE_OWNER", "slack:U1, discord:2")
    monkeypatch.setenv("HERMES_PERSISTENCE_ENABLED", "on")
    monkeypatch.setenv("HERMES_SKILLS_DB", str(tmp_path / "moved.db"))
    config = load(hermes_home, "owner: [telegram:1]\npersistence: false")
    assert config.owner == ("local", "slack:U1", "discord:2")
    assert config.store_path("skills.db") == tmp_path / "moved.db"
    assert Config.load(store=tmp_path).store_path("skills.db") == tmp_path / "skills.db"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("onwer: telegram:1", "no setting 'onwer'"),
        ("owner: 1001", "'1001' is not a peer"),
        ("persistence: maybe", "persistence must be true or false"),
        ("brief: {token_limt: 1}", "brief has no setting 'token_limt'"),
        ("brief: {token_limit: 1.5}", "token_limit must be a whole number"),
        ("brief: 3", "must be a block"),
        ("brief: {token_limit: 1, Token-Limit: 2}", "gives 'token_limit' twice"),
        ("brief: {}\nBrief: {}", "gives 'brief' twice"),
        ("brief: {}\nbrief: {}", "line 2: not valid YAML; this name was given before"),
        ("brief:\n\ttoken_limit: 1", "line 2: not valid YAML; indent with spaces"),
        ('brief: {model: "C:\\models"}', "single quotes"),
        ("brief: {token_limit: 2026-13-45}", "must be a whole number"),
        pytest.param("brief: " + "[" * 2000, "nested too deeply", id="deep"),
        ("owner: local\n  brief: : x", "line 2: not valid YAML"),
    ],
)
def test_a_bad_setting_names_the_cause(hermes_home, text, cause):
    with pytest.raises(InputError, match=cause):
        load(hermes_home, text).section("brief", Block)


def test_settings_that_may_not_be_read_are_an_error(hermes_home, monkeypatch):
    def refuse(path, **_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(type(hermes_home), "stat", refuse)
        with pytest.raises(InputError, match=r"synapse\.yaml: Permission denied"):
            Config.load()
