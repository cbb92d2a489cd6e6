import re
from dataclasses import fields
from pathlib import Path

from hermes_synapse import Card
from hermes_synapse.skills.settings import SkillSettings

PAGE = (Path(__file__).parents[2] / "docs" / "skills.md").read_text("utf-8")


def test_the_examples_run_and_print_what_the_page_shows(capsys):
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})
    assert f"```\n{capsys.readouterr().out}```" in PAGE


def test_every_setting_and_field_is_described():
    assert [field.name for field in (*fields(SkillSettings), *fields(Card)) if f"`{field.name}`" not in PAGE] == []
