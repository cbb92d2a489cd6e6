import re
from dataclasses import fields
from pathlib import Path

from hermes_synapse.memory.settings import MemorySettings

PAGE = "".join((Path(__file__).parents[2] / "docs" / name).read_text("utf-8") for name in ("memory.md", "sync.md"))


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_every_setting_is_described():
    assert [setting.name for setting in fields(MemorySettings) if f"| `{setting.name}` |" not in PAGE] == []
