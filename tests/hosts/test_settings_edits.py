import pytest

from hermes_synapse.config import Config
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.hosts.installing import link_and_persist
from hermes_synapse.hosts.yaml_edits import YamlText

KEYS = ("plugins", "enabled")


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("", ["s"], "plugins:\n  enabled: [s]\n"),
        ("# only this", ["s"], "# only this\nplugins:\n  enabled: [s]\n"),
        ("a:   null # 杭州\nb: 'yes'", ["s"], "a:   null # 杭州\nb: 'yes'\nplugins:\n  enabled: [s]\n"),
        ("plugins: # none\nb: 1\n", ["s"], "plugins: {enabled: [s]} # none\nb: 1\n"),
        ("plugins:\n    # why\n    x: 1\n", ["s"], "plugins:\n    enabled: [s]\n    # why\n    x: 1\n"),
        ("plugins: {enabled: [a], x: 1} # c\n", ["a", "s"], "plugins: {enabled: [a, s], x: 1} # c\n"),
        ("plugins:\n  enabled:\n  - a # c\nb: 1\n", ["a", "s"], "plugins:\n  enabled:\n  - a # c\n  - s\nb: 1\n"),
        ("plugins:\n  enabled:\n  - s\n  - a # c\n", ["a"], "plugins:\n  enabled:\n  - a # c\n"),
        ("plugins: {x: 1}\nplugins:\n  enabled: [a]\n", ["s"], "plugins: {x: 1}\nplugins:\n  enabled: [s]\n"),
        ("b: &b {x: 1}\nplugins:\n  <<: *b\n", ["s"], "b: &b {x: 1}\nplugins:\n  enabled: [s]\n  <<: *b\n"),
        ("---\na: 1\n...\n", ["s"], "---\na: 1\nplugins:\n  enabled: [s]\n...\n"),
        ("plugins:\n  enabled: # c\n    - s\n", [], "plugins:\n  enabled: [] # c\n"),
    ],
)
def test_an_edit_leaves_the_other_lines_alone(before, value, after):
    assert YamlText(before, "f").with_value(KEYS, value).text == after


@pytest.mark.parametrize("text", ["a: [", "- a", "plugins: 3", "a: &x [b]\nplugins:\n  enabled: *x\n"])
def test_what_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(InputError, match="the-file"):
        YamlText(text, "the-file").with_value(KEYS, ["s"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_owners_are_added_to_a_file_as_it_was_saved(tmp_path, encoding):
    file = tmp_path / "synapse.yaml"
    file.write_bytes("# größe\r\nOwner: Telegram:1\r\n".encode(encoding))
    link_and_persist(tmp_path, ["telegram:1", "slack:U2", "local"]).make()
    assert file.read_bytes() == '# größe\r\nOwner: ["Telegram:1", "slack:U2"]\r\npersistence: true\r\n'.encode(encoding)
    assert Config.load(tmp_path).owner == ("local", "telegram:1", "slack:U2")
    assert link_and_persist(tmp_path, ["slack:U2"]) is None


def test_a_file_that_changed_after_it_was_read_is_not_overwritten(tmp_path):
    change = link_and_persist(tmp_path, [])
    (tmp_path / "synapse.yaml").write_bytes(b"owner: slack:U2")
    with pytest.raises(StorageError, match="changed meanwhile"):
        change.make()
    assert (tmp_path / "synapse.yaml").read_bytes() == b"owner: slack:U2"
