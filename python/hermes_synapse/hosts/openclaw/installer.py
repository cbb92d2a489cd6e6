"""Works out the changes that give OpenClaw our skill and MCP server, or take them away."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hermes_synapse._base.files import read_text, write_private
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.hosts.installing import Change, rewrite
from hermes_synapse.hosts.openclaw.json5 import Json5Text

_ENTRY = ("mcp", "servers", "hermes-synapse")
_SKILL = Path(__file__).with_name("SKILL.md")
_SIGNATURE = "Written by `hermes-synapse install openclaw`"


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
        return self.skill.is_file() and read_text(self.skill) == read_text(_SKILL)

    def entry(self) -> dict[str, Any] | None:
        """What the settings say of our server."""
        entry = self._read().get(_ENTRY)
        return entry if isinstance(entry, dict) else None

    def history(self, agent: str | None) -> Path:
        if agent is None:
            return self.state
        known = sorted(path.name for path in self.state.glob("agents/*") if path.is_dir())
        if agent not in known:
            raise InputError(f"OpenClaw has no agent {agent!r}; it has {', '.join(known) or 'none yet'}")
        return self.state / "agents" / agent

    def installation(self, home: Path, history: Path, guard: bool) -> list[Change | None]:
        """`home` is the Hermes home. What else the user has put into the entry stays."""
        if self.skill.exists() and not self._skill_is_ours():
            raise InputError(f"{self.skill} is not ours; move it away first")
        values = {
            ("command",): sys.executable,
            ("args",): ["-m", "hermes_synapse", "mcp", "--from", os.fspath(history), *(["--guard"] if guard else [])],
            # Python imports from its working folder, so that must not be the workspace, where the model writes.
            ("cwd",): os.fspath(self.state),
            ("env", "HERMES_HOME"): os.fspath(home.absolute()),
        }
        old = new = self._read()
        for keys, value in reversed(values.items()):  # Each new one goes in first place.
            if new.get(_ENTRY + keys) != value:
                new = new.with_value(_ENTRY + keys, value)
        write = Change(f"write {self.skill}", lambda: write_private(self.skill, _SKILL.read_bytes()))
        return [None if self.skill_is_current() else write, self._edit("set", old, new)]

    def removal(self) -> list[Change | None]:
        old = self._read()
        delete = Change(f"delete {self.skill}", self._delete_skill)
        return [self._edit("remove", old, old.without(_ENTRY)), delete if self._skill_is_ours() else None]

    def _read(self) -> Json5Text:
        text = read_text(self.settings) if self.settings.exists() else ""
        return Json5Text(text if text.strip() else "{}\n", os.fspath(self.settings))

    def _edit(self, verb: str, old: Json5Text, new: Json5Text) -> Change | None:
        change = Change(f"{verb} {'.'.join(_ENTRY)} in {self.settings}", lambda: rewrite(self.settings, new.text))
        return None if new.text == old.text else change

    def _skill_is_ours(self) -> bool:
        return self.skill.is_file() and _SIGNATURE in read_text(self.skill)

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
    return Path(value).expanduser().absolute() if value else None
