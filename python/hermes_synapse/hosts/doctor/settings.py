"""Each block of `synapse.yaml`, read as its own part would read it."""

from collections.abc import Iterator

from hermes_synapse.config import LOCAL_PEER, SETTINGS_FILE, Config
from hermes_synapse.context.briefs import BriefSettings
from hermes_synapse.context.topics.settings import TopicSettings
from hermes_synapse.cron.delivery.settings import DeliverySettings, open_target
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.cron.watchdog.loop import WatchdogSettings
from hermes_synapse.dispatch.node import Settings
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.hosts.doctor.finding import Finding, attempt
from hermes_synapse.hosts.doctor.package import needed
from hermes_synapse.hosts.hermes.settings import PluginSettings
from hermes_synapse.memory.settings import MemorySettings
from hermes_synapse.models.embeddings import EmbedSettings
from hermes_synapse.models.llm import LLMSettings
from hermes_synapse.privacy import door
from hermes_synapse.skills.settings import SkillSettings

_PLAIN_BLOCKS: dict[str, type] = {
    "brief": BriefSettings,
    "dispatch": Settings,
    "memory": MemorySettings,
    "plugin": PluginSettings,
    "skills": SkillSettings,
    "topics": TopicSettings,
    "watchdog": WatchdogSettings,
}


def check(config: Config) -> Iterator[Finding]:
    file, sound = config.home / SETTINGS_FILE, True
    for block in config.blocks:
        try:
            yield from _check_block(block, config)
        except SynapseError as error:
            sound = False
            yield Finding("settings", "problem", str(error), f"correct the block `{block}` in {file}")
    if sound:
        yield Finding("settings", "ok", str(file) if file.is_file() else f"the defaults, since there is no {file}")
    if config.owner == (LOCAL_PEER,):
        yield Finding("owner", "off", "no chat account is linked", f"write `owner: [platform:user_id]` in {file}")
    else:
        yield Finding("owner", "ok", ", ".join(config.owner))
    if not config.filter_enabled:
        detail = "it is off, so secrets are stored and passed on as they are"
        yield Finding("filter", "problem", detail, "unset HERMES_SENSITIVE_FILTER_ENABLED")


def _check_block(block: str, config: Config) -> Iterator[Finding]:
    if block in _PLAIN_BLOCKS:
        config.section(block, _PLAIN_BLOCKS[block])
    elif block == "privacy" and config.filter_enabled:
        door(config)
    elif block == "delivery":
        for name in config.section(block, DeliverySettings).targets:
            yield from attempt(f"target {name}", _check_target(name, config), "correct it under delivery.targets")
    elif block == "report":
        config.section(block, ReportSettings).zone(config)
    elif block == "embed" and config.section(block, EmbedSettings).enabled:
        yield from needed("embed", "embedding model")
    elif block == "llm":
        model = config.section(block, LLMSettings)
        if bool(model.base_url) != bool(model.model):
            raise InputError("the llm settings need both base_url and model")
        if model.model:
            yield from needed("llm", "language model")


def _check_target(name: str, config: Config) -> Iterator[Finding]:
    open_target(name, config)
    yield Finding(f"target {name}", "ok", "its settings are complete")
