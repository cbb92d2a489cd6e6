"""Helpers for tests of `Memory`."""

from hermes_synapse.config import Config
from hermes_synapse.memory import Memory

T0 = 1_700_000_000.0


def configured(folder, settings, path=None):
    """A `Memory` under this text of `synapse.yaml`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "synapse.yaml").write_text(settings, "utf-8")
    return Memory(path, config=Config.load(folder))


def texts(found):
    return [each.text for each in found]


def said(memory, **scope):
    """The texts of the current explicit facts."""
    return {fact.text for fact in memory.facts(**scope) if fact.level == "explicit"}


def tell(memory, *messages, **options):
    """Observe each message, and return the facts of the last."""
    return [memory.observe(message, **options) for message in messages][-1]
