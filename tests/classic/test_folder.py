import json
import os
import pkgutil
import re
import shutil
import sys
from textwrap import dedent

import pytest

import hermes_synapse
from tests.support.hermes import StateDb
from tests.support.programs import ROOT, hermes_python, run_cli

NAMES = "hermes_config, hermes_gepa, hermes_insight, hermes_sessions, hermes_skill_executor, insight_extractor"
WRITE = """
    agent = hermes_sessions.on_agent_spawn(session_key="s-1", agent_id="reviewer", hermes_topics=["task:code-review"])
    task_id = hermes_sessions.submit_task_to_agents(
        task_type="code-review", creator="user", session_id="main", payload={"pr": 1}
    )
    assert agent.mailbox.get(timeout=60).payload.task_id == task_id
    said = "我喜欢用 Python 写脚本，更快，不喜欢重型框架"
    for insight in insight_extractor.extract_from_conversation(said, context="chat"):
        hermes_insight.add_insight(insight)
    for _ in range(2):
        hermes_skill_executor.start_task("video-clip", {"input": "a.mp4"})
        hermes_skill_executor.step("load-video", len, "a.mp4")
        hermes_skill_executor.finish_task(True, None)
"""
READ = """
    card = hermes_gepa.get_skill_card("video-clip")
    counts = [len(hermes_insight.search_memory(word)) for word in ("Python", "脚本", "框架")]
    print(counts, card.steps, card.success_rate)
"""
FOUND = "[1, 1, 1] ['load-video'] 1.0\n"
SCRIPTS = ["scripts/get_context.py", "context-switch-optimizer.py", "consolidate_session.py"]


@pytest.mark.parametrize("package", ["hermes_synapse", "hermes_agent"])
def test_the_quick_start_works_in_memory_and_across_processes(package, python, hermes_home):
    start = f"from {package} import {NAMES}\n"
    assert python(start + dedent(WRITE + READ)).stdout == FOUND
    assert not hermes_home.exists()
    python(start + "hermes_config.set_persistence(True)" + dedent(WRITE))
    assert python(start + dedent(READ), HERMES_PERSISTENCE_ENABLED="true").stdout == FOUND


def test_no_public_name_is_also_a_submodule():
    assert {module.name for module in pkgutil.iter_modules(hermes_synapse.__path__)}.isdisjoint(hermes_synapse.__all__)


def test_the_examples_of_the_manual_and_of_the_skill_run(python, folder):
    for page in (ROOT / "docs" / "classic.md", folder / "SKILL.md"):
        (example,) = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        assert "{'pr': 1}" in python(example).stdout


def test_get_context_prints_the_latest_messages(python, folder, hermes_home):
    assert python(folder / SCRIPTS[0]).stdout == "No session DB found.\n"
    StateDb(hermes_home).chat("s", "one", "你好")
    assert python(folder / SCRIPTS[0], "1", PYTHONIOENCODING="ascii").stdout == "[assistant] 你好\n"
    assert "LIMIT" in python(folder / SCRIPTS[0], "many", status=2).stderr
    assert python(folder / SCRIPTS[0], "-1", status=2).stderr.startswith("Error: limit")


def test_the_optimiser_keeps_its_state_from_call_to_call(python, folder):
    assert "load_memory" in python(folder / SCRIPTS[1], "--process", "Tune the Postgres vacuum").stdout
    (entry,) = json.loads(python(folder / SCRIPTS[1], "--status", "--json").stdout)["topic_history"]
    assert entry.keys() == hermes_synapse.TopicSummary.__annotations__.keys()


def test_the_optimiser_reads_the_config_beside_it_unless_another_is_named(python, folder, tmp_path):
    (folder / "config.json").write_text('{"context_switch": {"similarity_threshold": "high"}}')
    assert "similarity_threshold" in python(folder / SCRIPTS[1], "--test", status=2).stderr
    (tmp_path / "other.json").write_text("{}")
    assert "switch_context" in python(folder / SCRIPTS[1], "--test", "--config", "other.json").stdout


def test_the_nightly_script_teaches_recall(python, folder, hermes_home):
    StateDb(hermes_home).chat("s", "I live in Porto", time=1e9)
    assert "persistence is off" in python(folder / SCRIPTS[2], status=2).stderr
    python(folder / SCRIPTS[2], HERMES_PERSISTENCE_ENABLED="1")
    program = """
        from proactive_recall import ProactiveRecall
        from recall import recall
        print(*recall("where do I live?", days=50_000), ProactiveRecall().process("hello").triggered)
    """
    assert python(program, HERMES_PERSISTENCE_ENABLED="1").stdout == "I live in Porto False\n"


@pytest.mark.parametrize("name", [*SCRIPTS, "import hermes_agent", "import recall"])
def test_a_python_without_the_package_is_told_the_repair(name, python, folder):
    shown = python(folder / name if name in SCRIPTS else name, flags=["-S"], status=1).stderr
    assert "pip install path/to/hermes-synapse" in shown
    assert shown.rstrip().endswith(sys.executable)
    assert ("Traceback" in shown) == (name not in SCRIPTS)


@pytest.mark.parametrize("flags", [[], ["-S"]], ids=["with the package", "without"])
@pytest.mark.parametrize("editable", [False, True])
def test_a_hosts_own_hermes_agent_is_never_hidden(python, tmp_path, flags, editable):
    package = tmp_path / "host" / "hermes_agent"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from hermes_agent.cli import WHO")
    (package / "cli.py").write_text("WHO = 'the host'")
    finder = """
        import importlib.util, sys
        class Finder:
            def find_spec(name, path, target=None):
                if name == "hermes_agent":
                    return importlib.util.spec_from_file_location(name, "host/hermes_agent/__init__.py")
        sys.meta_path.append(Finder)
    """
    program = dedent(finder) * editable + "import hermes_agent.cli; print(hermes_agent.WHO, hermes_agent.cli.WHO)"
    assert python(program, flags=flags, path=[] if editable else [package.parent]).stdout == "the host the host\n"


def test_a_second_skill_folder_or_a_bare_folder_is_not_taken_for_a_host(python, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "hermes_agent")
    done = python("from hermes_agent import hermes; print(type(hermes).__name__)", path=[tmp_path / "hermes_agent"])
    assert done.stdout == "OpenClawHermes\n"


def test_hermes_agent_loads_the_skill(python, hermes_home):
    assert run_cli("install", "skill", hermes_home / "skills" / "synapse").returncode == 0
    program = """
        import json
        from agent.prompt_builder import build_skills_system_prompt
        from tools.skill_manager_tool import _validate_frontmatter
        from tools.skills_tool import skill_view
        content = json.loads(skill_view("hermes-synapse-classic"))["content"]
        print(json.dumps([_validate_frontmatter(content), content, build_skills_system_prompt()]))
    """
    fault, content, prompt = json.loads(python(program, executable=hermes_python()).stdout.splitlines()[-1])
    assert fault is None
    assert "get_context.py" in content
    assert "route tasks to agents." in prompt  # The index cuts a long description.


def test_installing_again_repairs_our_files_and_keeps_the_users(folder):
    edited, foreign, missing = folder / "SKILL.md", folder / "hermes.py", folder / "recall.py"
    edited.write_bytes(before := edited.read_bytes() + b"My note\n")
    foreign.write_text("mine = 1\n")
    missing.unlink()
    done = run_cli("install", "skill", folder, "--json")
    outcomes = json.loads(done.stdout)
    assert (outcomes["written"], outcomes["kept"]) == ([str(missing)], [str(edited), str(foreign)])
    assert (edited.read_bytes(), foreign.read_text()) == (before, "mine = 1\n")
    assert done.stderr.count("left alone") == 2
    assert all(os.access(folder / script, os.X_OK) for script in SCRIPTS)


def test_a_folder_that_cannot_be_made_is_bad_input(folder):
    done = run_cli("install", "skill", folder / "SKILL.md" / "below")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
