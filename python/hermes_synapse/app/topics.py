"""The topic tracker of a Hermes home."""

import logging
from dataclasses import asdict

from hermes_synapse._base.files import StrPath
from hermes_synapse.config import Config
from hermes_synapse.context.topics import TopicDecision, TopicTracker
from hermes_synapse.context.topics.settings import TopicSettings, with_classic_settings
from hermes_synapse.privacy import door

_SAMPLE = (
    "How do I set up the nginx reverse proxy?",
    "Does the nginx reverse proxy need a certificate?",
    "Something else entirely: what is a good recipe for lasagna?",
    "Can I bake the lasagna a day ahead?",
)

log = logging.getLogger(__name__)


def home_tracker(config: Config, settings_file: StrPath | None = None, *, stored: bool = True) -> TopicTracker:
    """With `stored` it keeps its state in the home, whether or not persistence is on."""
    settings, unused = with_classic_settings(config.section("topics", TopicSettings), settings_file)
    if unused:
        log.warning("%s: these settings have no effect: %s", settings_file, ", ".join(unused))
    folder = config.home / "memory"
    state = folder / "context_switch_state.json" if stored else None
    return TopicTracker(state, notes=folder / "topic", redactor=door(config), **asdict(settings))


def try_sample(config: Config, settings_file: StrPath | None = None) -> list[tuple[str, TopicDecision]]:
    """What these settings make of a short sample conversation. Nothing is stored."""
    tracker = home_tracker(config, settings_file, stored=False)
    return [(text, tracker.process(text)) for text in _SAMPLE]
