"""Works out the changes that give OpenClaw our skill and MCP server, or take them away."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hermes_synapse._base.files import read_text, user_path, write_private
from hermes_synapse._base.json5 import Json5Text
from hermes_synapse._base.seals import is_the_users, sealed
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.hosts.installing import Change, rewrite, text_of
from hermes_synapse.transcripts.values import as_list

_ENTRY = ("mcp", "servers", "hermes-synapse")
_SKILL = Path(__file__).with_name("SKILL.md")


class ServerOptions(NamedTuple):
    """What follows `hermes-synapse mcp` in the entry."""

    history: Path | None
    guard: bool
    others: list[str]
    """The user's own, such as `--read-only`."""

    @classmethod
    def parse(cls, words: Iterable[str]) -> "ServerOptions":
        history, others, rest = "", [], iter(words)
        for word in rest:
            if word.partition("=")[0] == "--from":
                history = word.partition("=")[2] or next(rest, "")
            else:
                others.append(word)
        own = [word for word in others if word != "--guard"]
        return cls(user_path(history) if history else None, own != others, own)

    def words(self) -> list[str]:
        return [*(["--from", os.fspath(self.history)] if self.history else []), *["--guard"] * self.guard, *self.others]


class OpenClaw(NamedTuple):
    """Where one OpenClaw keeps its things. They need not exist."""

    state: Path
    settings: Path

    @classmethod
    def find(cls, profile: str | None = None) -> "OpenClaw":
        """As OpenClaw does: a profile that is named outranks the paths in the environment."""
        state, settings = (None, None) if profile else map(_variable, ("OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"))
        name = profile or os.environ.get("OPENCLAW_PROFILE", "").strip() or "default"
        if not name.replace("-", "").replace("_", "").isalnum():
            raise InputError(f"{name!r} is not an OpenClaw profile, whose name has letters, digits, - and _")
        folder = ".openclaw" if name.lower() == "default" else f".openclaw-{name}"
        state = state or (_variable("OPENCLAW_HOME") or Path.home()) / folder
        return cls(state, settings or state / "openclaw.json")

    @property
    def skill(self) -> Path:
        return self.state / "skills" / "hermes-synapse-memory" / "SKILL.md"

    def skill_is_current(self) -> bool:
        """One that the user wrote or edited counts as current."""
        return is_the_users(self.skill) or text_of(self.skill) == self._skill_text()

    def entry(self) -> dict[str, Any] | None:
        """What the settings say of our server."""
        entry = self._read().get(_ENTRY)
        return entry if isinstance(entry, dict) else None

    def options(self) -> ServerOptions | None:
        """Those of the installed server."""
        words = [word for word in as_list((self.entry() or {}).get("args")) if isinstance(word, str)]
        return ServerOptions.parse(words[words.index("mcp") + 1 :]) if "mcp" in words else None

    def chosen_options(self, agent: str | None, guard: bool | None) -> ServerOptions:
        """What is not given stays as it was installed, unless that history is gone."""
        options = self.options() or ServerOptions(None, guard=True, others=[])
        history = self._agent_folder(agent) if agent is not None else options.history
        return options._replace(
            history=history if history and history.exists() else self.state,
            guard=options.guard if guard is None else guard,
        )

    def installation(self, home: Path, options: ServerOptions) -> list[Change | None]:
        """`home` is the Hermes home. What else the user has put into the entry stays."""
        values = {
            ("command",): sys.executable,
            ("args",): ["-m", "hermes_synapse", "mcp", *options.words()],
            # Python imports from its working folder, so that must not be the workspace, where the model writes.
            ("cwd",): os.fspath(self.state),
            ("env", "HERMES_HOME"): os.fspath(home.absolute()),
        }
        old = new = self._read()
        for keys, value in reversed(values.items()):  # Each new one goes in first place.
            if new.get(_ENTRY + keys) != value:
                new = new.with_value(_ENTRY + keys, value)
        write = Change(f"write {self.skill}", lambda: write_private(self.skill, self._skill_text().encode()))
        return [None if self.skill_is_current() else write, self._edit("set", old, new)]

    def removal(self) -> list[Change | None]:
        old, is_ours = self._read(), self.skill.exists() and not is_the_users(self.skill)
        delete = Change(f"delete {self.skill}", self._delete_skill)
        return [self._edit("remove", old, old.without(_ENTRY)), delete if is_ours else None]

    def _agent_folder(self, agent: str) -> Path:
        known = sorted(path.name for path in self.state.glob("agents/*") if path.is_dir())
        if agent not in known:
            raise InputError(f"OpenClaw has no agent {agent!r}; it has {', '.join(known) or 'none yet'}")
        return self.state / "agents" / agent

    def _read(self) -> Json5Text:
        return Json5Text(text_of(self.settings), os.fspath(self.settings))

    def _edit(self, verb: str, old: Json5Text, new: Json5Text) -> Change | None:
        edit = partial(rewrite, self.settings, old.text, new.text)
        return None if new.text == old.text else Change(f"{verb} {'.'.join(_ENTRY)} in {self.settings}", edit)

    def _skill_text(self) -> str:
        return sealed(self.skill, read_text(_SKILL))

    def _delete_skill(self) -> None:
        try:
            self.skill.unlink()
        except OSError as error:
            raise StorageError(f"cannot delete {self.skill}: {error.strerror}") from None
        with suppress(OSError):  # They hold something else.
            self.skill.parent.rmdir()
            self.skill.parent.parent.rmdir()


def _variable(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return user_path(value).absolute() if value else None
