from dataclasses import fields

from hermes_synapse.memory.settings import MemorySettings
from tests.support.programs import ROOT

PAGE = (ROOT / "docs" / "memory.md").read_text("utf-8")


def test_every_setting_is_described():
    assert [setting.name for setting in fields(MemorySettings) if f"| `{setting.name}` |" not in PAGE] == []
