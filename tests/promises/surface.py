"""The public surface as lines of text. `python -m tests.promises.surface` adds what is new to surface.txt.

A line is `name` or `name(parameters)`. `<Name>` is a type that is only returned, so that its name is no promise.
"""

import ast
import inspect
import re
import sys
from importlib import import_module
from pathlib import Path

import click

import hermes_synapse
from hermes_synapse.cli.main import cli
from hermes_synapse.context.briefs import BriefSettings
from hermes_synapse.context.topics.settings import TopicSettings
from hermes_synapse.cron.delivery.settings import DeliverySettings, TargetSettings
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.cron.watchdog.loop import WatchdogSettings
from hermes_synapse.dispatch.node import Settings
from hermes_synapse.dispatch.options import TaskOptions
from hermes_synapse.hosts import hermes
from hermes_synapse.hosts.hermes.settings import PluginSettings
from hermes_synapse.hosts.mcp.tasks import TASK_TOOLS
from hermes_synapse.hosts.tool_schemas import TOOLS
from hermes_synapse.memory.settings import MemorySettings
from hermes_synapse.models.embeddings import EmbedSettings
from hermes_synapse.models.llm import LLMSettings
from hermes_synapse.privacy.settings import PrivacySettings
from hermes_synapse.skills.settings import SkillSettings

PINNED = Path(__file__).with_name("surface.txt")
# Programs receive these and do not make them, so their constructors may change.
_ONLY_RECEIVED = ("AgentStatus", "Brief", "Card", "Fact", "Hit", "TaskInfo", "Trace", "TypeStatus", "Worker")
_KEYS = {
    "option of a task": TaskOptions,
    "setting brief": BriefSettings,
    "setting delivery": DeliverySettings,
    "setting delivery.targets.NAME": TargetSettings,
    "setting dispatch": Settings,
    "setting embed": EmbedSettings,
    "setting llm": LLMSettings,
    "setting memory": MemorySettings,
    "setting plugin": PluginSettings,
    "setting privacy": PrivacySettings,
    "setting report": ReportSettings,
    "setting skills": SkillSettings,
    "setting topics": TopicSettings,
    "setting watchdog": WatchdogSettings,
}
_PROTOCOLS = re.compile(r"__(a?enter|a?iter|await|call|contains|getitem|len)__")


class _Shown(str):
    __repr__ = str.__str__


def _literal(value):
    plain = isinstance(value, bool | int | float | str | None) or (isinstance(value, tuple) and not value)
    return _Shown(repr(value) if plain else "...")


def _ours(kind):
    return isinstance(kind, type) and kind.__module__.startswith("hermes_synapse")


def _parameters(function, *, method=False):
    try:
        parameters = list(inspect.signature(function).parameters.values())[method:]
    except ValueError:  # A compiled type, or an error without a constructor of its own.
        return ""
    bare = [
        each.replace(
            annotation=each.empty, default=each.default if each.default is each.empty else _literal(each.default)
        )
        for each in parameters
        if each.name != "config"  # How the parts hand each other their settings. Its type is internal.
    ]
    return str(inspect.Signature(bare))


def _members(kind):
    """By name, also those that are inherited from our own classes or only annotated."""
    members = {}
    for base in filter(_ours, reversed(kind.__mro__)):
        members |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
    return {name: value for name, value in members.items() if name[0] != "_" or _PROTOCOLS.fullmatch(name)}


def _class(name, kind, *, made_by_users):
    yield name + (_parameters(kind) if made_by_users else "")
    if issubclass(kind, BaseException):
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-3])
    for member, value in _members(kind).items():
        if inspect.isroutine(value) and not inspect.isdatadescriptor(value) and callable(getattr(kind, member)):
            bound = not isinstance(value, staticmethod | classmethod)
            prefix = "async " if inspect.iscoroutinefunction(value) else ""
            yield f"{prefix}{name}.{member}{_parameters(getattr(kind, member), method=bound)}"
        else:
            yield f"{name}.{member}"


def _handed_out(owner):
    """Our classes that the annotations of results and fields name."""
    if isinstance(owner, type):
        notes = [
            note
            for base in filter(_ours, owner.__mro__)
            for name, note in inspect.get_annotations(base).items()
            if name[0] != "_"
        ]
        functions = [getattr(value, "fget", value) for value in _members(owner).values()]
    else:
        notes, functions = [], [owner]
    notes += [getattr(function, "__annotations__", {}).get("return") for function in functions if callable(function)]
    for path in re.findall(r"hermes_synapse[\w.]+", " ".join(map(str, notes))):
        module, _, name = path.rpartition(".")
        yield getattr(import_module(module), name)


def _python():
    public = {name: getattr(hermes_synapse, name) for name in hermes_synapse.__all__}
    public["hosts.hermes.router"] = hermes.router
    seen = [value for value in public.values() if _ours(value) or inspect.isroutine(value)]
    for name, value in public.items():
        if _ours(value):
            yield from _class(name, value, made_by_users=name not in _ONLY_RECEIVED)
        else:
            yield name + (_parameters(value) if inspect.isroutine(value) else "")
    for owner in seen:  # It grows meanwhile.
        for kind in _handed_out(owner):
            if kind not in seen:
                seen.append(kind)
                yield from _class(f"<{kind.__name__}>", kind, made_by_users=False)


def _command(name, command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    words = [
        f"{'*' * (a.nargs < 0)}argument{n}{'=...' * (not a.required and a.nargs > 0)}"
        for n, a in enumerate(arguments, 1)
    ]
    yield f"{name}({', '.join(words)})"
    for option in command.params:
        for flag in [*option.opts, *option.secondary_opts] if isinstance(option, click.Option) else []:
            value = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
            yield f"{name} {flag}{value}{' required' * option.required}"
        for choice in getattr(option.type, "choices", ()):
            yield f"{name} {option.opts[0]} may be {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from _command(f"{name} {word}", command.get_command(context, word))


def _tools():
    for name, tool in (TOOLS | TASK_TOOLS).items():
        required = tool.parameters["required"]
        words = [word if word in required else f"{word}=..." for word in tool.parameters["properties"]]
        yield f"tool {name}({', '.join(['*', *words] if words else [])})"


def current():
    keys = (f"{where}: {key}" for where, kind in _KEYS.items() for key in inspect.get_annotations(kind))
    return sorted({*_python(), *_command("hermes-synapse", cli), *_tools(), *keys})


def pinned():
    return PINNED.read_text("utf-8").splitlines()


def _split(line):
    name, bracket, rest = line.partition("(")
    return name, ast.parse(f"def f({rest}: pass").body[0].args if bracket else None


def _defaults(arguments):
    """Each parameter's default as text, or None if it has none."""
    positional = [*arguments.posonlyargs, *arguments.args]
    values = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults
    return {
        each.arg: value and ast.unparse(value)
        for each, value in zip(positional + arguments.kwonlyargs, values, strict=True)
    }


def _accepts(new, old):
    """Whether every call that fits `old` fits `new`, and means the same."""
    before, after = _defaults(old), _defaults(new)
    old_order, new_order = ([each.arg for each in (*side.posonlyargs, *side.args)] for side in (old, new))
    return (
        new_order[: len(old_order)] == old_order
        and len(new.posonlyargs) <= len(old.posonlyargs)
        and (not old.vararg or (new.vararg and new_order == old_order))
        and (not old.kwarg or new.kwarg)
        and all(name in after and default in (None, after[name]) for name, default in before.items())
        and all(default is not None for name, default in after.items() if name not in before)
    )


def broken(old_lines, new_lines):
    """The old lines that a program can no longer rely on, and the flags that it would have to add."""
    old, new = dict(map(_split, old_lines)), dict(map(_split, new_lines))
    lost = [
        line
        for line, (name, arguments) in zip(old_lines, old.items(), strict=True)
        if (name not in new and name.removesuffix(" required") not in new)
        or (arguments and not (new[name] and _accepts(new[name], arguments)))
    ]
    return lost + [
        name for name in new if name not in old and name.endswith(" required") and name.split(" -")[0] in old
    ]


if __name__ == "__main__":
    lines = current()
    if PINNED.exists() and (faults := broken(pinned(), lines)):
        sys.exit("\n".join(["These would break programs that work today:", *faults]))
    PINNED.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
