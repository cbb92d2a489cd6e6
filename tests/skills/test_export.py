import json
import subprocess

import pytest

from hermes_synapse import Run, Step, SynapseError
from tests.support.programs import hermes_python

TYPES = ["deploy", "Deploy", "部署 服务", 'ação: "x" #1\n---\nname: other', "../../up", "a" * 500, "yes"]

LOAD = """
import json
from agent.prompt_builder import build_skills_system_prompt
from agent.skill_preprocessing import _INLINE_SHELL_RE
from tools.skill_manager_tool import _validate_frontmatter, _validate_name
from tools.skills_tool import skill_view, skills_list
found = {}
for skill in json.loads(skills_list())["skills"]:
    content = json.loads(skill_view(skill["name"]))["content"]
    faults = [_validate_name(skill["name"]), _validate_frontmatter(content), _INLINE_SHELL_RE.findall(content)]
    found[skill["name"]] = skill | {"content": content, "faults": list(filter(None, faults))}
print(json.dumps({"skills": found, "prompt": build_skills_system_prompt()}))
"""


@pytest.fixture
def taught(skills):
    steps = ["build", Step("ship", error="unknown word !`date`"), "ship"]
    skills.record_many(Run(name, steps) for name in TYPES * 2)
    return skills


def test_hermes_agent_loads_every_export(taught, hermes_home, tmp_path):
    paths = [taught.export(name) for name in TYPES]
    assert {path.parent.parent for path in paths} == {hermes_home / "skills"}
    done = subprocess.run([hermes_python(), "-c", LOAD], capture_output=True, text=True, check=True, cwd=tmp_path)
    loaded = json.loads(done.stdout.splitlines()[-1])
    assert sorted(loaded["skills"]) == sorted(path.parent.name for path in paths)
    for name, skill in loaded["skills"].items():
        assert skill["faults"] == []
        assert "1. build\n2. ship" in skill["content"]
        assert name in loaded["prompt"]
    assert loaded["skills"][paths[2].parent.name]["description"].startswith("部署 服务: ")


def test_our_own_file_is_brought_up_to_date(taught, tmp_path):
    path = taught.export("deploy", tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))  # as git or an editor may save it
    taught.record("deploy", ["build", "ship"])
    assert "3 of 3 runs" in taught.export("deploy", tmp_path).read_text()


@pytest.mark.parametrize(
    "edit",
    [lambda data: data.replace(b"build", b"make"), lambda data: data + b"My note\n", lambda _: b"", lambda _: b"\xff"],
)
def test_a_file_that_the_user_edited_is_left_alone(taught, tmp_path, edit):
    path = taught.export("deploy", tmp_path)
    path.write_bytes(edited := edit(path.read_bytes()))
    with pytest.raises(SynapseError, match="left alone"):
        taught.export("deploy", tmp_path)
    assert path.read_bytes() == edited
