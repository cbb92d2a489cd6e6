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
        ("owner: local\n  brief: : x", "line 2: not valid YAML"),
    ],
)
def test_a_bad_setting_names_the_cause(hermes_home, text, cause):
    with pytest.raises(InputError, match=cause):
        load(hermes_home, text).section("brief", Block)
