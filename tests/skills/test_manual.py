from dataclasses import fields

from hermes_synapse import Card
from hermes_synapse.skills.settings import SkillSettings
from tests.support import manual
from tests.support.programs import ROOT

FILE = ROOT / "docs" / "skills.md"
PAGE = FILE.read_text("utf-8")


def test_the_examples_run_and_print_what_the_page_shows(capsys):
    exec("\n".join(block.text for block in manual.blocks(FILE) if block.language == "python"), {})
    assert f"```text\n{capsys.readouterr().out}```" in PAGE


def test_every_setting_and_field_is_described():
    assert [field.name for field in (*fields(SkillSettings), *fields(Card)) if f"`{field.name}`" not in PAGE] == []
