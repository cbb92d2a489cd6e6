"""What a running OpenClaw 2026.9 writes beside the conversation itself."""

from hermes_synapse.transcripts import open_source
from tests.support.openclaw import events, write_sqlite

FORM = """# USER.md - User Model

How to fill this in.

```md
<!-- observed: YYYY-MM-DD | status: active -->

- Prefer an example.
```

- Save this file somewhere.

## Directives

Replace the example below with your own.

<!-- observed: YYYY-MM-DD | status: active -->

- Prefer ...
{}
## Related

- [Agent workspace](/concepts/agent-workspace)
"""
DIRECTIVES = """
<!-- observed: 2026-03-01 | status: superseded -->
- Always answer in German,
  and at length.
<!-- observed: 2026-04-01 | status: active -->
- Always answer in Portuguese.
"""


def test_a_home_without_a_chat_gives_only_the_directives_in_force(tmp_path):
    (tmp_path / "openclaw.json").write_text("{}")
    file = tmp_path / "workspace" / "USER.md"
    file.parent.mkdir()
    for text, expected in (
        (FORM.format(""), ()),
        (FORM.format(DIRECTIVES), ("- Always answer in Portuguese.",)),
        ("# USER.md\nAna is a potter.\n", ("Ana is a potter.",)),
    ):
        file.write_text(text)
        assert open_source(tmp_path).curated().user == expected


def test_a_message_that_is_not_the_owners_is_not_taken_for_theirs(tmp_path):
    chain = events(*({"role": "user", "content": "Hi", "__openclaw": {"senderIsOwner": it}} for it in (True, False)))
    file = write_sqlite(tmp_path, "one", chain, delivery={"kind": "external", "origin": {"provider": "signal"}})
    origins = [(turn.origin.peer, turn.origin.certain) for turn in open_source(file).turns()]
    assert origins == [("local", True), ("signal:unknown", False)]


def test_a_wrapped_tool_call_counts_as_the_tool_itself(tmp_path):
    block = {"type": "toolCall", "id": "1", "name": "tool_call", "arguments": {"id": "mcp:web:web__get", "args": [7]}}
    result = {"role": "toolResult", "toolCallId": "1", "toolName": "tool_call", "isError": True, "content": "NOTICE"}
    result["details"] = {"result": {"content": [{"type": "text", "text": "no such page"}]}}
    file = write_sqlite(tmp_path, "one", events("Fetch it", {"role": "assistant", "content": [block]}, result))
    (call,) = open_source(file).requests()[0].calls
    assert (call.name, call.arguments, call.error) == ("web__get", [7], "no such page")
