"""The skill folder: a SKILL.md, and few-line modules and scripts under the original's names."""

import sys
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Literal

from hermes_synapse._base.files import read_text, user_path, write_private
from hermes_synapse._base.seals import is_the_users, sealed
from hermes_synapse.errors import InputError

Outcome = Literal["written", "unchanged", "kept"]

_MODULES = {
    "hermes": "HermesAgent HermesMessage HermesRouter OpenClawHermes hermes",
    "hermes_openclaw": "HermesWorkflowScheduler TaskProgress WorkflowTask hermes_workflow",
    "hermes_sessions_integration": "HermesSessionsIntegration HermesSubAgent hermes_sessions",
    "hermes_agent_insight": "HermesInsightDB InsightExtractor UserInsight hermes_insight insight_extractor",
    "hermes_skill_evolution": (
        "GEPASkillEvolution HermesSkillExecutor SkillCard StepExecution TaskExecution hermes_gepa hermes_skill_executor"
    ),
    "hermes_config": "HermesConfig hermes_config",
    "recall": "recall",
    "contextual_recall": "clear_cache contextual_recall format_contextual_facts",
    "proactive_recall": "Awareness ProactiveRecall",
}
_OTHER_FILES = (
    "SKILL.md",
    "hermes_agent.py",
    "context-switch-optimizer.py",
    "consolidate_session.py",
    "scripts/get_context.py",
)


def install(folder: Path) -> dict[Path, Outcome]:
    """Write the folder, or bring it up to date. A file that the user wrote or edited is `kept`."""
    folder = user_path(folder).absolute()
    try:
        (folder / "scripts").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    return {folder / name: _write(folder / name, text) for name, text in _files()}


def _write(path: Path, text: str) -> Outcome:
    if is_the_users(path):
        return "kept"
    text = sealed(path, text)
    if path.exists() and read_text(path) == text:
        return "unchanged"
    write_private(path, text.encode())
    path.chmod(0o755 if text.startswith("#!") else 0o644)  # They hold no secret, and a host may be another user.
    return "written"


def _files() -> Iterator[tuple[str, str]]:
    # A host may copy a script away by itself, so each file carries its own check.
    check = _filled("check.py", python=ascii(sys.executable)).rstrip()
    for file in _OTHER_FILES:
        yield file, _filled(Path(file).name, check=check)
    for module, names in _MODULES.items():
        yield f"{module}.py", _filled("module.py", check=check, names=", ".join(names.split()))


def _filled(template: str, **values: str) -> str:
    return Template(read_text(Path(__file__).with_name(f"{template}.in"))).substitute(values)
