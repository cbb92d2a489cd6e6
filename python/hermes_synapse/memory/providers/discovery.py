"""Finds the one provider that was chosen. Nothing else is imported: `plugins/` is the host's folder too."""

import importlib.util
import inspect
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from hermes_synapse.errors import InputError
from hermes_synapse.memory.providers.base import MemoryProvider

ENTRY_POINTS = "hermes_synapse.memory_providers"

_BUILT_IN = ("default", "honcho", "mem0", "supermemory")


def find_provider(name: str, home: Path) -> type[MemoryProvider]:
    if name in _BUILT_IN:
        return _only_provider(import_module(f"{__package__}.{name}"), name)
    for folder in (home / "plugins", home / "plugins" / "memory"):
        for file in (folder / f"{name}.py", folder / name / "__init__.py"):
            # The host has a MemoryProvider of its own, and plugins of any name.
            if file.is_file() and b"hermes_synapse" in file.read_bytes():
                return _only_provider(_load(file, name), name)
    for point in entry_points(group=ENTRY_POINTS):
        if point.name.lower() == name:
            return _only_provider(point.load(), name)
    raise InputError(
        f"there is no provider {name!r}: it is none of {', '.join(_BUILT_IN)}, no plugin in {home / 'plugins'} that "
        f"imports hermes_synapse, and no entry point of {ENTRY_POINTS}"
    )


def _load(file: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_hermes_synapse_provider_{name}", file)
    assert spec and spec.loader  # Every .py file has them.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _only_provider(holder: object, name: str) -> type[MemoryProvider]:
    """`holder` is the class, or a module that has it. Its base classes may be there too."""
    values = vars(holder).values() if isinstance(holder, ModuleType) else [holder]
    classes = {each for each in values if inspect.isclass(each) and issubclass(each, MemoryProvider)}
    bases = {base for each in classes for base in each.__mro__[1:]}
    found = [each for each in classes - bases if not inspect.isabstract(each)]
    if len(found) != 1:
        raise InputError(
            f"the provider {name!r} must have one subclass of hermes_synapse.MemoryProvider with check, add, search "
            f"and forget; it has {len(found)}"
        )
    return found[0]
